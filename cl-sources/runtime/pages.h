// Moving records between a stack and pages.
//
// A page is represented on the stack by one record, with the page in `begin` and the number of its
// records in `end`. That record is shared, deferred and paged out like any other.

#define SPILL_RECORDS (SPILL_AT / 2)

static global uint4* page_at(uint page) { return pool_item(Pool_Pages, page); }

static void write_page_record(global uint4* record, uint page, uint count) {
  *record = (uint4)(TASK_PAGE, page, count, 0);
}

// Worker. Leaves `count` pages in `Shared.scratch`, or takes none.
static bool take_pages(uint count) {
  sync();
  FOR_LANES(i, count) SHARED->scratch[i] = pool_take(Pool_Pages);
  sync();
  bool complete = true;
  ROLLED for (uint i = 0; i < count; i++) complete &= SHARED->scratch[i] != 0;
  if (!complete) FOR_LANES(i, count) if (SHARED->scratch[i]) pool_give(Pool_Pages, SHARED->scratch[i]);
  return complete;
}

// Worker. The first lanes take pages, so they get them back.
static void give_page(uint page) {
  if (LANE == page % lesser(WIDTH, SPILL_RECORDS / PAGE_RECORDS)) pool_give(Pool_Pages, page);
}

// Worker. Copies `count` records from the stack to the pages just taken.
static void fill_pages(uint from, uint count) {
  FOR_LANES(i, count)
  copy_record(page_at(SHARED->scratch[i / PAGE_RECORDS]) + i % PAGE_RECORDS * RECORD_QUADS, stack_record(from + i));
  sync();
}

// Worker. How many of the children are pages already, and stay as they are. To fold them again
// each time would make a list, which only one worker at a time can unfold.
static uint pages_to_keep(void) {
  uint pages = SHARED->folded - WORKER->base;
  return pages <= (WORKER->top - WORKER->base) / 2 ? pages : 0;
}

// Worker. Replaces the children of the work in progress by pages, or else the oldest records.
static bool page_out(bool children) {
  uint first = children ? WORKER->base + pages_to_keep() : WORKER->bottom;
  uint count = children ? WORKER->top - first : SPILL_RECORDS;
  uint pages = divide_up(count, PAGE_RECORDS);
  if (!take_pages(pages)) return false;
  uint weight = weight_below(first), position = first;
  fill_pages(first, count);

  if (children) {
    WORKER->top = position + pages;
    if (LANE == 0) SHARED->folded = WORKER->top;
    WORKER->weight_top = weight + pages * ALONE;
  } else {
    drop_bottom(count);
    position = WORKER->bottom -= pages;
    weight = WORKER->weight_bottom -= pages * ALONE;
  }
  FOR_LANES(i, pages) {
    write_page_record(stack_record(position + i), SHARED->scratch[i], lesser(count - i * PAGE_RECORDS, PAGE_RECORDS));
    set_weight_below(position + i, weight + i * ALONE);
  }
  sync();
  return true;
}
