// The main program of every CUDA peer:
//
//     PEER VARIANT REPEAT ITEMS ARGUMENT...
//
// The arguments are those of the OpenCL kernel: numbers, or @FILE for a buffer of raw words. The
// peer prints the median wall time in seconds, and writes the buffers back for the caller to check.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

typedef unsigned int uint;

[[noreturn]] inline void fail(const char* what, const char* why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(1);
}

#define CHECK(call)                                                              \
    do {                                                                         \
        cudaError_t status = (call);                                             \
        if (status != cudaSuccess) fail(#call, cudaGetErrorString(status));      \
    } while (0)

struct Argument {
    const char* text;
    uint* buffer = nullptr;
    std::vector<uint> initial, result;

    uint word() const { return strtoul(text, nullptr, 10); }
    double real() const { return strtod(text, nullptr); }
    size_t bytes() const { return initial.size() * sizeof(uint); }
};

struct Job {
    std::string variant;
    uint items;
    std::vector<Argument> arguments;
};

// Each peer defines this. It does the set-up, which is not timed, and returns the run, which is.
std::function<void()> prepare(const Job& job);

// With too low a limit, device-side launches are refused.
inline void allow_pending_launches(size_t count) {
    CHECK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, std::max<size_t>(count, 2048)));
}

__host__ __device__ inline uint blocks_for(uint items, uint block) {
    return (items + block - 1) / block;
}

inline Argument read_argument(const char* text) {
    Argument argument{text};
    if (text[0] != '@') return argument;
    FILE* file = fopen(text + 1, "rb");
    if (!file) fail(text + 1, "cannot read");
    for (uint word; fread(&word, sizeof word, 1, file) == 1;) argument.initial.push_back(word);
    fclose(file);
    CHECK(cudaMalloc(&argument.buffer, argument.bytes()));
    return argument;
}

inline void write_result(const Argument& argument) {
    FILE* file = fopen(argument.text + 1, "wb");
    if (!file || fwrite(argument.result.data(), argument.bytes(), 1, file) != 1 || fclose(file)) {
        fail(argument.text + 1, "cannot write");
    }
}

// One run on fresh buffers. Every run must give the result of the first.
inline double timed_run(Job& job, const std::function<void()>& run) {
    for (Argument& argument : job.arguments) {
        if (!argument.buffer) continue;
        CHECK(cudaMemcpy(argument.buffer, argument.initial.data(), argument.bytes(), cudaMemcpyHostToDevice));
    }
    CHECK(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    run();
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    CHECK(cudaGetLastError());

    for (Argument& argument : job.arguments) {
        if (!argument.buffer) continue;
        std::vector<uint> result(argument.initial.size());
        CHECK(cudaMemcpy(result.data(), argument.buffer, argument.bytes(), cudaMemcpyDeviceToHost));
        if (argument.result.empty()) argument.result = result;
        if (argument.result != result) fail("wrong answer", "two runs differ");
    }
    return seconds.count();
}

int main(int argc, char** argv) {
    if (argc < 4) fail(argv[0], "expected VARIANT REPEAT ITEMS ARGUMENT...");
    Job job{argv[1], (uint)atoi(argv[3])};
    for (int i = 4; i < argc; i++) job.arguments.push_back(read_argument(argv[i]));
    std::function<void()> run = prepare(job);
    if (!run) fail(argv[1], "no such variant");

    timed_run(job, run);
    std::vector<double> times;
    double total = 0;
    do {
        times.push_back(timed_run(job, run));
        total += times.back();
    } while ((int)times.size() < atoi(argv[2]) && total < 1.0);
    std::sort(times.begin(), times.end());

    for (const Argument& argument : job.arguments) {
        if (argument.buffer) write_result(argument);
    }
    printf("%.9f\n", times[times.size() / 2]);
}
