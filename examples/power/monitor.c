/* Calls the model that `fidcore export` wrote, on counter values from the command line. */
#include <stdio.h>
#include <stdlib.h>

double watts(const double x[5]);
int watts_in_range(const double x[5]);

int main(int count, char **arguments)
{
    double x[5];
    if (count != 6) {
        fputs("usage: monitor CYCLES INSTRUCTIONS CACHE_MISSES BRANCH_MISSES PAGE_FAULTS\n", stderr);
        return 2;
    }
    for (int at = 0; at < 5; at++)
        x[at] = strtod(arguments[at + 1], NULL);
    printf("%.2f W%s\n", watts(x), watts_in_range(x) ? "" : " (out of range)");
    return 0;
}
