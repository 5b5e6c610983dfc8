// Program-scope and static variables: initialisers, pointers between them, and values kept between runs.
//! runs 3
//! arg history = uint[3]
//! expect history = 105 110 115
//! checks 3 * 13
//! foreign
#include "../check.h"

typedef struct Node { char tag; float2 point; global struct Node* next; } Node;

uint runs;
global uint total = 100;
static long grid[2][3] = {{1, -2, 3}, {4, 5, 1L << 40}};
uchar zeroed[1000];
Node last = {'z', (float2)(1.5f, 2.5f), NULL};
Node first = {'a', (float2)(0), &last};
global long* cursor = &grid[1][0];
long* generic_cursor = &grid[0][1];
global uint* remembered;
constant short table[2][3] = {{10, 20, 30}, {40, 50, 60}};
constant short* constant corner = &table[1][2];
constant char greeting[] = "hello";

static uint next_ticket(void) {
    static uint ticket = 7;
    return ticket++;
}

kernel void root(global uint* checks, global uint* history) {
    uint run = runs++;
    remembered = history + run;
    EXPECT(next_ticket(), 7 + 2 * run);
    EXPECT(*cursor++, run == 2 ? 1L << 40 : 4 + run);
    EXPECT(zeroed[999], run);
    zeroed[999]++;
    global Node* head = &first;
    enqueue_kernel(AT_ONCE, ndrange_1D(5), ^{
        atomic_inc(&total);
        if (get_global_id(0) > 0) return;
        enqueue_kernel(AFTER_KERNEL, ndrange_1D(1), ^{
            *remembered = total;
            EXPECT(runs, run + 1);
            EXPECT(next_ticket(), 8 + 2 * run);
            EXPECT(head->tag, 'a');
            EXPECT(head->next->point.y * 2, 5);
            EXPECT(head->next->next == NULL, true);
            EXPECT(*generic_cursor, -2);
            EXPECT(to_global(generic_cursor) == &grid[0][1], true);
            EXPECT(*corner, 60);
            EXPECT(table[run % 2][run], run == 1 ? 50 : 10 + 10 * run);
            EXPECT(greeting[run], run == 0 ? 'h' : run == 1 ? 'e' : 'l');
        });
    });
}
