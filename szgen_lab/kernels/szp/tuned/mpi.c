#include "szp.h"
#include "../../shared/chunked_mpi.h"
