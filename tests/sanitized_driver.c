/* Calls CALL for each set of arguments on standard input, each in an allocation of exactly its size.
 * An argument is its size and its bytes. After a call come its result and every argument's bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    for (int64_t function, count; fread(&function, 8, 1, stdin) && fread(&count, 8, 1, stdin);) {
        void *arguments[count];
        int64_t sizes[count], result = 0;
        for (int i = 0; i < count; i++) {
            if (!fread(&sizes[i], 8, 1, stdin) || posix_memalign(&arguments[i], 256, sizes[i])) return 1;
            if (!fread(arguments[i], sizes[i], 1, stdin)) return 1;
        }
        CALL;
        fwrite(&result, 8, 1, stdout);
        for (int i = 0; i < count; i++) {
            fwrite(arguments[i], sizes[i], 1, stdout);
            free(arguments[i]);
        }
    }
}
