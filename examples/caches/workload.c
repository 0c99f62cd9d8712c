/* Runs four kernels that differ in locality. The only argument is the number of rounds. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 64, IMAGE = 256, SLOTS = 1 << 16, ITEMS = 8192 };

static float a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];
static uint16_t image[IMAGE][IMAGE], blurred[IMAGE][IMAGE];
static uint32_t table[SLOTS], heap[ITEMS];
static uint32_t state = 1;

static uint32_t next_random(void) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

/* Reads a matrix by columns, which causes conflict misses in caches with few ways. */
static void multiply(void) {
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            for (int k = 0; k < SIDE; k++) product[i][j] += a[i][k] * b[k][j];
}

/* Reads memory sequentially, so it benefits from long cache lines. */
static void blur(void) {
    for (int i = 1; i < IMAGE - 1; i++)
        for (int j = 1; j < IMAGE - 1; j++)
            blurred[i][j] = (image[i - 1][j] + image[i + 1][j] + image[i][j - 1] + image[i][j + 1]) / 4;
}

/* Accesses a table at random, mostly near its start, so it benefits from capacity and short lines. */
static void count(void) {
    for (int i = 0; i < 40000; i++) {
        uint32_t slot = next_random() % SLOTS;
        table[slot >> next_random() % 6]++;
    }
}

/* Accesses the top of a heap far more often than its leaves. */
static void sift(void) {
    for (int i = 0; i < ITEMS; i++) {
        uint32_t value = heap[0] + next_random() % 4096, at = 0, child;
        while ((child = 2 * at + 1) + 1 < ITEMS) {
            child += heap[child + 1] < heap[child];
            if (heap[child] >= value) break;
            heap[at] = heap[child];
            at = child;
        }
        heap[at] = value;
    }
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    for (int i = 0; i < SIDE * SIDE; i++) a[i / SIDE][i % SIDE] = b[i % SIDE][i / SIDE] = i % 7;
    for (int i = 0; i < IMAGE * IMAGE; i++) image[i / IMAGE][i % IMAGE] = next_random() % 1024;
    for (int round = atoi(argv[1]); round > 0; round--) {
        multiply();
        blur();
        count();
        sift();
    }
    printf("%f %u %u %u\n", product[3][5], blurred[7][9], table[11], heap[0]);
    return 0;
}
