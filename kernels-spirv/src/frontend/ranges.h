// The translator reads the arrays of ndrange_2D and ndrange_3D only if it can see that each is a
// whole local variable. These copy them into such variables.
#define __CLSPAWN_RANGE \
    static inline __attribute__((__overloadable__, __nodebug__, __unused__)) ndrange_t
#define __CLSPAWN_COPY_2(to, from) size_t to[2]; to[0] = from[0]; to[1] = from[1]
#define __CLSPAWN_COPY_3(to, from) size_t to[3]; to[0] = from[0]; to[1] = from[1]; to[2] = from[2]
#define __CLSPAWN_RANGES(N)                                                                       \
    __CLSPAWN_RANGE __clspawn_ndrange_##N##D(const size_t __size[N]) {                            \
        __CLSPAWN_COPY_##N(__s, __size);                                                          \
        return ndrange_##N##D(__s);                                                               \
    }                                                                                             \
    __CLSPAWN_RANGE __clspawn_ndrange_##N##D(const size_t __size[N], const size_t __group[N]) {   \
        __CLSPAWN_COPY_##N(__s, __size);                                                          \
        __CLSPAWN_COPY_##N(__g, __group);                                                         \
        return ndrange_##N##D(__s, __g);                                                          \
    }                                                                                             \
    __CLSPAWN_RANGE __clspawn_ndrange_##N##D(const size_t __offset[N], const size_t __size[N],    \
                                             const size_t __group[N]) {                           \
        __CLSPAWN_COPY_##N(__o, __offset);                                                        \
        __CLSPAWN_COPY_##N(__s, __size);                                                          \
        __CLSPAWN_COPY_##N(__g, __group);                                                         \
        return ndrange_##N##D(__o, __s, __g);                                                     \
    }
__CLSPAWN_RANGES(2)
__CLSPAWN_RANGES(3)
#define ndrange_2D __clspawn_ndrange_2D
#define ndrange_3D __clspawn_ndrange_3D
