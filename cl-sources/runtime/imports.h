// What the compiler defines, for each program and device.

// Constants.
uint clspawn_setting(uint setting);
uint clspawn_area(uint area);
uint clspawn_root_task(void);

#define WIDTH clspawn_setting(Setting_Width)
#define CROWD clspawn_setting(Setting_Crowd)
#define PERSISTENT clspawn_setting(Setting_Persistent)
#define RESUMES clspawn_setting(Setting_Resumes)
#define DEFERS clspawn_setting(Setting_Defers)
#define EVENTS clspawn_setting(Setting_Events)
#define PRIVATE_EVENTS clspawn_setting(Setting_PrivateEvents)
#define LEAF_RUNS clspawn_setting(Setting_LeafRuns)
#define SPRINTS clspawn_setting(Setting_Sprints)
#define PROFILES clspawn_setting(Setting_Profiles)
#define RECORD_QUADS clspawn_setting(Setting_RecordQuads)

// The scheduler's state, reachable from inside tasks.
typedef struct State State;
void clspawn_bind_state(private State* state);
private State* clspawn_state(void);
// Either may really be in the worker's home.
local Shared* clspawn_shared(void);
local uchar* clspawn_arena_start(void);

// This lane's copy of the record that it runs.
private uint* clspawn_record(void);
void clspawn_load_record(const global uint4* from);
void clspawn_store_record(global uint4* to);
// Only the words that the task has.
void clspawn_copy_record(private const uint* from);

// Calls the copy of `clspawn_run_items` that was made for this task.
uint clspawn_dispatch(uint task_index, uint first, uint end, uint pass);
// The same for a record that an item wrote, which so is never the root's.
uint clspawn_dispatch_child(uint task_index, uint first, uint end, uint pass);
// The same for `clspawn_run_step`.
void clspawn_dispatch_step(uint task_index, uint seat, uint members);

// In such a copy: the task's word, a field of its range, and its code.
uint clspawn_task(void);
ulong clspawn_range(uint field);
uint clspawn_task_body(uint resume_point);
// The same code with the device's own barriers, if the task has that form. Several groups can share
// those if all are sure to reach the same ones.
uint clspawn_shares_barriers(void);
uint clspawn_has_whole_body(void);
void clspawn_whole_body(void);

// In a task: suspends the item until the worker has made room, or until its group has arrived.
void clspawn_yield(void);
void clspawn_rendezvous(void);

// The device's own. `clspawn_program_fence` is one that the user's program asks for.
void clspawn_device_fence(void);
void clspawn_program_fence(void);
void clspawn_group_fence(void);
void clspawn_lane_barrier(void);
uint clspawn_acquire(const global uint* word);
uint clspawn_lane(void);
ulong clspawn_own_id(uint built_in, uint dimension);
ulong clspawn_clock(void);

// SPIR-V's numbers for the built-in variables.
enum { OWN_GROUP_SIZE = 25, OWN_GROUP_ID = 26, OWN_LOCAL_ID = 27, OWN_GLOBAL_ID = 28 };
