// A plain OpenCL 2.0 program that knows nothing of clspawn. It counts a tree on the first device.
//
//     cc tree.c -o tree -lOpenCL && clspawn exec -- ./tree

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char* SOURCE =
    "void visit(global uint* count, uint depth) {\n"
    "    atomic_inc(count);\n"
    "    if (depth > 0)\n"
    "        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),\n"
    "                       ^{ visit(count, depth - 1); });\n"
    "}\n"
    "kernel void grow(global uint* count, uint depth) { visit(count, depth); }\n";

static void check(cl_int status, const char* step) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "cannot %s: error %d\n", step, status);
    exit(1);
}

int main(void) {
    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");

    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "create a queue");
    cl_queue_properties on_device[] = {
        CL_QUEUE_PROPERTIES,
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    clCreateCommandQueueWithProperties(context, device, on_device, &status);
    check(status, "create a queue on the device");

    cl_program program = clCreateProgramWithSource(context, 1, &SOURCE, NULL, &status);
    check(status, "create the program");
    status = clBuildProgram(program, 1, &device, "-cl-std=CL2.0", NULL, NULL);
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    if (status != CL_SUCCESS) fprintf(stderr, "%s\n", log);
    check(status, "build the program");
    cl_kernel kernel = clCreateKernel(program, "grow", &status);
    check(status, "create the kernel");

    cl_uint nodes = 0, depth = 10;
    cl_mem count = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof nodes, &nodes, &status);
    check(status, "create a buffer");
    check(clSetKernelArg(kernel, 0, sizeof count, &count), "set the count");
    check(clSetKernelArg(kernel, 1, sizeof depth, &depth), "set the depth");
    size_t items = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "launch");
    check(clEnqueueReadBuffer(queue, count, CL_TRUE, 0, sizeof nodes, &nodes, 0, NULL, NULL), "read");
    printf("%u nodes\n", nodes);
}
