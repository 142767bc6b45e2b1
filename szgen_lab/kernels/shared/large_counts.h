#include <mpi.h>

/* From MPI 4 on, a call's _c form takes a 64-bit count. */
#if MPI_VERSION >= 4
#define LARGE(call) call##_c
#else
#define LARGE(call) call
#endif
