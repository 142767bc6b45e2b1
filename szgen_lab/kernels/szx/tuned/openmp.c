#include "szx.h"
#include "../../shared/chunked_openmp.h"
