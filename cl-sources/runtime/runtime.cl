// The scheduler, and the library that replaces OpenCL 2.0's device-side functions.
//
// The compiler inlines all of this into one kernel for each root kernel. Each function says who
// calls it: "item" (a work-item of a task), "lane" (any lane on its own) or "worker" (all lanes of
// a worker together, with the same arguments).

#include "layout.h"

#include "imports.h"
#include "state.h"
#include "sync.h"
#include "pools.h"
#include "stack.h"
#include "ranges.h"
#include "events.h"

#include "launches.h"
#include "collectives.h"
#include "items.h"

#include "pages.h"
#include "joins.h"
#include "crews.h"
#include "mail.h"
#include "shelves.h"
#include "news.h"
#include "sharing.h"
#include "packing.h"
#include "leaves.h"
#include "rounds.h"
#include "sprints.h"
#include "parking.h"
#include "worker.h"

#include "direct.h"
#include "steps.h"
