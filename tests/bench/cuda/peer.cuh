// The main program of every CUDA peer:
//
//     PEER REPEAT KERNEL ITEMS ARGUMENT... -- VARIANT[=CUTOFF,...]...
//
// The arguments are those of the OpenCL kernel: numbers, @FILE for a buffer of raw words, and +FILE
// for one that is neither restored nor checked. A variant's cutoffs each stand in for the last
// argument, and the fastest is used.
//
// The peer prints "ready" and waits for a line of input. For each variant it then writes every
// @FILE's result to FILE.VARIANT, for the caller to check, and prints the median wall time in
// seconds and the last argument.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

typedef unsigned int uint;
typedef unsigned long ulong;

// As for the OpenCL contenders.
constexpr double ENOUGH_SECONDS = 0.5;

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
    // For an @FILE, `fresh` keeps the content before a run and `result` that after the first.
    uint *buffer = nullptr, *fresh = nullptr, *result = nullptr;
    std::vector<uint> initial;

    uint word() const { return strtoul(text, nullptr, 10); }
    double real() const { return strtod(text, nullptr); }
    size_t bytes() const { return initial.size() * sizeof(uint); }
};

struct Job {
    std::string variant, kernel;
    uint items;
    std::vector<Argument> arguments;

    // It changes between runs.
    uint cutoff() const { return arguments.back().word(); }
};

// Each peer defines this. It does the set-up, which is not timed, and returns the run, which is.
std::function<void()> prepare(const Job& job);

// With too low a limit, device-side launches are refused.
inline void allow_pending_launches(size_t count) {
    CHECK(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, std::max<size_t>(count, 2048)));
}

__device__ bool was_refused, was_different;

// Follows a launch whose number the cutoff decides: losing launches must not pass for being fast.
__device__ __forceinline__ void note_refusal() {
    if (cudaGetLastError() != cudaSuccess) was_refused = true;
}

__host__ __device__ inline uint blocks_for(uint items, uint block) {
    return (items + block - 1) / block;
}

inline uint* upload(const Argument& argument) {
    uint* buffer;
    CHECK(cudaMalloc(&buffer, argument.bytes()));
    CHECK(cudaMemcpy(buffer, argument.initial.data(), argument.bytes(), cudaMemcpyHostToDevice));
    return buffer;
}

inline Argument read_argument(const char* text) {
    Argument argument{text};
    if (text[0] != '@' && text[0] != '+') return argument;
    FILE* file = fopen(text + 1, "rb");
    if (!file || fseek(file, 0, SEEK_END)) fail(text + 1, "cannot read");
    argument.initial.resize(ftell(file) / sizeof(uint));
    rewind(file);
    if (fread(argument.initial.data(), argument.bytes(), 1, file) != 1) fail(text + 1, "cannot read");
    fclose(file);
    argument.buffer = upload(argument);
    if (text[0] == '@') argument.fresh = upload(argument);
    return argument;
}

inline void hand_over_result(Argument& argument, const std::string& variant) {
    std::vector<uint> words(argument.initial.size());
    CHECK(cudaMemcpy(words.data(), argument.result, argument.bytes(), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(argument.result));
    argument.result = nullptr;
    std::string name = argument.text + 1 + ("." + variant);
    FILE* file = fopen(name.c_str(), "wb");
    if (!file || fwrite(words.data(), argument.bytes(), 1, file) != 1 || fclose(file)) fail(name.c_str(), "cannot write");
}

// Reads and clears a flag of the device.
inline bool take(const bool& flag) {
    bool value, cleared = false;
    CHECK(cudaMemcpyFromSymbol(&value, flag, sizeof value));
    CHECK(cudaMemcpyToSymbol(flag, &cleared, sizeof cleared));
    return value;
}

// One run on fresh buffers.
inline double timed_run(const Job& job, const std::function<void()>& run) {
    for (const Argument& argument : job.arguments) {
        if (argument.fresh) CHECK(cudaMemcpy(argument.buffer, argument.fresh, argument.bytes(), cudaMemcpyDeviceToDevice));
    }
    CHECK(cudaDeviceSynchronize());
    auto start = std::chrono::steady_clock::now();
    run();
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    CHECK(cudaGetLastError());
    return seconds.count();
}

__global__ void compare(const uint* found, const uint* expected, size_t words) {
    size_t index = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index < words && found[index] != expected[index]) was_different = true;
}

// Every run must give the result of the first.
inline double checked_run(Job& job, const std::function<void()>& run) {
    double seconds = timed_run(job, run);
    for (Argument& argument : job.arguments) {
        if (!argument.fresh) continue;
        if (!argument.result) {
            CHECK(cudaMalloc(&argument.result, argument.bytes()));
            CHECK(cudaMemcpy(argument.result, argument.buffer, argument.bytes(), cudaMemcpyDeviceToDevice));
        }
        compare<<<blocks_for(argument.initial.size(), 256), 256>>>(argument.buffer, argument.result, argument.initial.size());
    }
    if (take(was_different)) fail("wrong answer", "two runs differ");
    return seconds;
}

// Leaves the last argument at the fastest of the cutoffs that it lists.
inline void choose_cutoff(Job& job, char* list, const std::function<void()>& run) {
    const char* best = nullptr;
    double best_seconds = 1e9;
    for (char* cutoff = strtok(list, ","); cutoff; cutoff = strtok(nullptr, ",")) {
        job.arguments.back().text = cutoff;
        double seconds = timed_run(job, run);
        for (int more = 0; more < 3 && seconds < 2 * best_seconds && (more == 0 || seconds < 0.02); more++) {
            seconds = std::min(seconds, timed_run(job, run));
        }
        if (take(was_refused) || seconds >= best_seconds) continue;
        best = cutoff;
        best_seconds = seconds;
    }
    if (!best) fail("every cutoff", "launches were refused");
    job.arguments.back().text = best;
}

// One run warms up.
inline double median_seconds(Job& job, size_t repeat, const std::function<void()>& run) {
    checked_run(job, run);
    std::vector<double> times;
    for (double total = 0; times.size() < repeat && total < ENOUGH_SECONDS; total += times.back()) {
        times.push_back(checked_run(job, run));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main(int argc, char** argv) {
    int end = std::find(argv, argv + argc, std::string("--")) - argv;
    if (end < 5 || end == argc) fail(argv[0], "expected REPEAT KERNEL ITEMS ARGUMENT... -- VARIANT...");
    Job job{"", argv[2], (uint)atoi(argv[3])};
    for (int i = 4; i < end; i++) job.arguments.push_back(read_argument(argv[i]));
    setlinebuf(stdout);
    puts("ready");
    if (getchar() == EOF) return 1;

    for (int i = end + 1; i < argc; i++) {
        job.variant = strtok(argv[i], "=");
        job.arguments.back().text = argv[end - 1];
        char* cutoffs = strtok(nullptr, "");
        std::function<void()> run = prepare(job);
        if (!run) fail(argv[i], "no such variant");
        if (cutoffs) choose_cutoff(job, cutoffs, run);
        double seconds = median_seconds(job, atoi(argv[1]), run);
        for (Argument& argument : job.arguments) {
            if (argument.fresh) hand_over_result(argument, job.variant);
        }
        printf("%.9f %u\n", seconds, job.cutoff());
    }
}
