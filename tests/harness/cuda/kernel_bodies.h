/* What each kernel does, on one thread. A body returns false to be called again.
 *
 * The including file defines BODY(name), WORDS(address, count) for the memory at an address,
 * VARIABLE, CONSTANT, MANAGED, TEXEL(texture), TENSOR_WORD(map), MALLOC(size), SHAPE and
 * IS_FIRST_BLOCK. */
#ifndef TESTS_HARNESS_CUDA_KERNEL_BODIES_H
#define TESTS_HARNESS_CUDA_KERNEL_BODIES_H

#define ADDRESS_IN(words) ((uint64_t)(words)[1] << 32 | (words)[0])

BODY(store)
{
    volatile word *dst = WORDS(a.dst, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        dst[i] = (word)a.value;
    return true;
}

BODY(nothing)
{
    (void)a;
    return true;
}

BODY(add)
{
    volatile word *dst = WORDS(a.dst, a.count);
    volatile word *src = WORDS(a.src, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        dst[i] = src[i] + (word)a.value;
    return true;
}

/* No two of these commute, and none forgets what dst held. */
BODY(mix)
{
    volatile word *dst = WORDS(a.dst, a.count);
    volatile word *src = WORDS(a.src, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        dst[i] = dst[i] * 31 + src[i] * 7 + (word)a.value;
    return true;
}

/* Its first word comes to depend on all that the launch was given. It takes any grid. */
BODY(fold)
{
    volatile word *dst = WORDS(a.dst, a.count);
    volatile word *src = WORDS(a.src, a.count);
    word sum = (word)a.value + SHAPE;
    if (!IS_FIRST_BLOCK)
        return true;
    for (uint32_t i = 0; i < a.count; i++)
        sum = sum * 33 + dst[i] + src[i] * 2;
    dst[0] = sum;
    return true;
}

/* dst is one past the end, as an iterator would be. */
BODY(store_before)
{
    volatile word *dst = WORDS(a.dst - a.count, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        dst[i] = (word)a.value;
    return true;
}

/* The address has a tag in its top 16 bits. */
BODY(store_tagged)
{
    *WORDS(a.value << 16 >> 16, 1) = 1;
    return true;
}

BODY(store_through)
{
    *WORDS(ADDRESS_IN(WORDS(a.src, 2)), 1) = (word)a.value;
    return true;
}

BODY(load_through)
{
    *WORDS(a.dst, 1) = *WORDS(ADDRESS_IN(WORDS(a.src, 2)), 1);
    return true;
}

BODY(store_through_variable)
{
    *WORDS(ADDRESS_IN(VARIABLE), 1) = (word)a.value;
    return true;
}

BODY(read_variable)
{
    *WORDS(a.dst, 1) = VARIABLE[a.value];
    return true;
}

BODY(write_variable)
{
    VARIABLE[0] = (word)a.value;
    return true;
}

BODY(read_constant)
{
    *WORDS(a.dst, 1) = CONSTANT[a.value];
    return true;
}

BODY(read_texture)
{
    *WORDS(a.dst, 1) = TEXEL(a.value);
    return true;
}

/* src is a tensor map in device memory. On the simulated driver only. */
BODY(read_tensor_map)
{
    *WORDS(a.dst, 1) = TENSOR_WORD(a.src);
    return true;
}

/* Stores the address of `count` zeroed words in dst[0] and dst[1]. They are never freed. */
BODY(take_from_heap)
{
    uint64_t address = (uint64_t)MALLOC(a.count * sizeof(word));
    for (uint32_t i = 0; address && i < a.count; i++)
        WORDS(address, a.count)[i] = 0;
    volatile word *dst = WORDS(a.dst, 2);
    dst[0] = (word)address;
    dst[1] = (word)(address >> 32);
    return true;
}

BODY(write_managed)
{
    *MANAGED = (word)a.value;
    return true;
}

/* Sets *dst once *src holds the value. */
BODY(poll)
{
    if (*WORDS(a.src, 1) != a.value)
        return false;
    *WORDS(a.dst, 1) = 1;
    return true;
}

/* These two get an address with its bits inverted, so that nothing can tell what they reach. */
BODY(gate)
{
    volatile word *gate = WORDS(~a.value, 2);
    if (!gate[0])
        return false;
    gate[1] = 1;
    return true;
}

BODY(mark)
{
    *WORDS(~a.value, 1) = 1;
    return true;
}

BODY(print)
{
    printf("the device says %u\n", (word)a.value);
    return true;
}

#endif
