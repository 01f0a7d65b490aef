/* The training kernels, as the selector sees them. */
#include "cpu/train/kernels.h"

/* Relative to the scalar kernel. The order is the same for every shape of table. */
static double cost(const hb_kernel *kernel, const void *work)
{
    (void)work;
    static const double by_isa[] = {[HB_ISA_SCALAR] = 1.0,
                                    [HB_ISA_AVX2] = 0.45,
                                    [HB_ISA_AVX512] = 0.4,
                                    [HB_ISA_AVX512VBMI] = 0.39};
    return by_isa[kernel->isa];
}

static const hb_kernel kernels[] = {
    {"train_scalar", "train", HB_ISA_SCALAR, NULL, cost, &hb_training_scalar},
#ifdef HB_X86
    {"train_avx2", "train", HB_ISA_AVX2, NULL, cost, &hb_training_avx2},
    {"train_avx512", "train", HB_ISA_AVX512, NULL, cost, &hb_training_avx512},
    {"train_avx512vbmi", "train", HB_ISA_AVX512VBMI, NULL, cost, &hb_training_avx512vbmi},
#endif
};

const hb_kernel *hb_training_kernel(int64_t index)
{
    return index >= 0 && index < (int64_t)(sizeof kernels / sizeof *kernels) ? &kernels[index]
                                                                             : NULL;
}
