"""A plain pyopencl program that knows nothing of clspawn. It counts a tree on the first device.

clspawn exec -- python3 tree.py
"""

from typing import cast

import numpy as np
import pyopencl as cl

SOURCE = """
void visit(global uint* count, uint depth) {
    atomic_inc(count);
    if (depth > 0)
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(2),
                       ^{ visit(count, depth - 1); });
}

kernel void grow(global uint* count, uint depth) { visit(count, depth); }
"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    kinds = cl.command_queue_properties
    on_device = kinds.ON_DEVICE | kinds.ON_DEVICE_DEFAULT | kinds.OUT_OF_ORDER_EXEC_MODE_ENABLE
    properties = cast(cl.command_queue_properties, on_device)
    _default_queue = cl.CommandQueue(context, properties=properties)

    program = cl.Program(context, SOURCE).build(options=["-cl-std=CL2.0"])
    nodes = np.zeros(1, dtype=np.uint32)
    count = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=nodes)
    cl.Kernel(program, "grow")(queue, (1,), None, count, np.uint32(10))
    cl.enqueue_copy(queue, nodes, count)
    print(f"{nodes[0]} nodes")


if __name__ == "__main__":
    main()
