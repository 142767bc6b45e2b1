#include "szp.h"
#include "../../shared/chunked_openmp.h"
