// Checks every work-item function against a range, in 9 assertions per dimension and 3 more.

typedef struct { uint dimensions; size_t offset[3], global_size[3], local_size[3]; } Geometry;

static void expect_geometry(global uint* checks, global uint* visits, Geometry range) {
    size_t global_index = 0, local_index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        size_t size = range.global_size[axis], group_size = range.local_size[axis];
        size_t id = get_global_id(axis) - range.offset[axis];
        size_t actual_group_size = min(group_size, size - id / group_size * group_size);
        EXPECT(id < size, true);
        EXPECT(get_global_size(axis), size);
        EXPECT(get_global_offset(axis), range.offset[axis]);
        EXPECT(get_enqueued_local_size(axis), group_size);
        EXPECT(get_local_size(axis), actual_group_size);
        EXPECT(get_local_id(axis), id % group_size);
        EXPECT(get_group_id(axis), id / group_size);
        EXPECT(get_num_groups(axis), (size + group_size - 1) / group_size);
        EXPECT(get_local_id(axis) < get_local_size(axis), true);
        global_index = global_index * size + id;
        local_index = local_index * actual_group_size + id % group_size;
    }
    EXPECT(get_work_dim(), range.dimensions);
    EXPECT(get_global_linear_id(), global_index);
    EXPECT(get_local_linear_id(), local_index);
    atomic_inc(visits + global_index);
}
