#include "szx.h"
#include "../../shared/chunked_mpi.h"
