// What a worker knows of the others.

enum { News_Idle = 1, News_ManyIdle = 2, News_Stop = 4, News_Away = 8 };

// Lane 0. On the batched path a worker that has parked counts as idle, and waits until many are.
static uint read_news(void) {
  int workers = STATE->launch.workers, idle = workers - busy_workers();
  uint alarm = WIDTH > 1 && alarm_rings() ? News_Stop : 0, stop = stop_requested() ? News_Stop : 0;
  if (!PERSISTENT) {
    bool many_idle = ((idle + (int)peek(parked_count())) * 4 >= workers) & shelf_is_empty();
    return (many_idle ? News_ManyIdle | stop : 0) | alarm;
  }
  bool away = peek(&PROGRESS->away) == STATE->launch.number + 1;
  return (idle ? News_Idle : 0) | (idle * 8 >= workers ? News_ManyIdle : 0) | (away ? News_Away : 0) | stop | alarm;
}
