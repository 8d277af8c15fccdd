#include <stdio.h>
#include <variants.h>

/* Prints the instruction set that was picked, if the graph gives the right results and refuses a bad call. */
int main(void) {
    float x[37], y[37];
    const variants_const_float_1d from = {x, {37}, {1}};
    const variants_float_1d to = {y, {37}, {1}}, shorter = {y, {36}, {1}};
    stretch_handle* stretch = NULL;
    biases_handle* biases = NULL;
    for (int i = 0; i < 37; ++i) x[i] = (float)(4 * i);
    if (stretch_create(&stretch) || biases_create(&biases) || stretch_initialize(stretch, biases, 0, 0, NULL)) return 1;
    if (stretch_run(stretch, biases, 0, from, shorter) != variants_refused) return 2;
    if (stretch_run(stretch, biases, 3, from, to) != variants_exception) return 3;
    if (stretch_run(stretch, biases, 0, from, to) != variants_ok) return 4;
    for (int i = 0; i < 37; ++i)
        if (y[i] != (float)(5 * i + 1)) return 5;
    stretch_destroy(stretch);
    biases_destroy(biases);
    return puts(stretch_instruction_set()) < 0;
}
