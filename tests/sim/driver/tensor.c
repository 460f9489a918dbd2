/* Tensor maps. Only the address is kept, in a form that no scan of the bytes would recognise. */
#include "api.h"

enum {
    MAP_ALIGNMENT = 64,
    ADDRESS_ALIGNMENT = 16,
    MAX_RANK = 5
};

CUresult tensor_map_point(CUtensorMap *map, const void *address)
{
    if (!map || (uintptr_t)map % MAP_ALIGNMENT || !address ||
        (uintptr_t)address % ADDRESS_ALIGNMENT)
        return CUDA_ERROR_INVALID_VALUE;
    *map = (CUtensorMap){{SIM_TENSOR_CIPHER((uintptr_t)address)}};
    return CUDA_SUCCESS;
}

CUresult tensor_map_encode(CUtensorMap *map, unsigned rank, const void *address)
{
    return rank && rank <= MAX_RANK ? tensor_map_point(map, address) : CUDA_ERROR_INVALID_VALUE;
}
