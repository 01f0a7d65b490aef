/* Little-endian numbers at any address, on any host. Compilers turn each into one load or store. */
#ifndef HB_BASE_BYTES_H
#define HB_BASE_BYTES_H

#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define HB_LITTLE_16(value) __builtin_bswap16(value)
#define HB_LITTLE_32(value) __builtin_bswap32(value)
#define HB_LITTLE_64(value) __builtin_bswap64(value)
#else
#define HB_LITTLE_16(value) (value)
#define HB_LITTLE_32(value) (value)
#define HB_LITTLE_64(value) (value)
#endif

static inline uint16_t hb_load_16(const void *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return HB_LITTLE_16(value);
}

static inline uint32_t hb_load_32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return HB_LITTLE_32(value);
}

static inline uint64_t hb_load_64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return HB_LITTLE_64(value);
}

static inline double hb_load_double(const void *bytes)
{
    const uint64_t bits = hb_load_64(bytes);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline void hb_store_32(void *bytes, uint32_t value)
{
    const uint32_t little = HB_LITTLE_32(value);
    memcpy(bytes, &little, sizeof little);
}

static inline void hb_store_64(void *bytes, uint64_t value)
{
    const uint64_t little = HB_LITTLE_64(value);
    memcpy(bytes, &little, sizeof little);
}

static inline void hb_store_double(void *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    hb_store_64(bytes, bits);
}

#endif
