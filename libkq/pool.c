#include "pool.h"

#include <stdlib.h>

#include "error.h"

#define BLOCKS_PER_CHUNK 64u
#define SMALLEST_BLOCK_BYTES 128u

struct kqi_pool_chunk {
	struct kqi_pool_chunk *next;
	struct kqi_memory memory;
	uint32_t block_bytes;
	uint64_t free_blocks; /* a bit for each */
};

static int add_chunk(struct kqi_pool *pool, struct kqi_gpu *gpu, uint32_t block_bytes)
{
	struct kqi_pool_chunk *chunk = malloc(sizeof(*chunk));
	int err;

	if (!chunk)
		return fail_no_memory("grow a pool");
	err = kqi_memory_alloc(gpu, block_bytes * BLOCKS_PER_CHUNK, KQI_USE_SHARED, &chunk->memory);
	if (err) {
		free(chunk);
		return err;
	}
	chunk->block_bytes = block_bytes;
	chunk->free_blocks = UINT64_MAX;
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	return 0;
}

int kqi_pool_take(struct kqi_pool *pool, struct kqi_gpu *gpu, uint32_t bytes, void **block)
{
	struct kqi_pool_chunk *chunk = pool->chunks;
	uint32_t block_bytes = SMALLEST_BLOCK_BYTES;

	while (block_bytes < bytes)
		block_bytes *= 2;
	while (chunk && (chunk->block_bytes != block_bytes || !chunk->free_blocks))
		chunk = chunk->next;
	if (!chunk) {
		int err = add_chunk(pool, gpu, block_bytes);

		if (err)
			return err;
		chunk = pool->chunks;
	}
	*block = chunk->memory.address + (size_t)__builtin_ctzll(chunk->free_blocks) * block_bytes;
	chunk->free_blocks &= chunk->free_blocks - 1;
	return 0;
}

void kqi_pool_give_back(struct kqi_pool *pool, const void *block)
{
	for (struct kqi_pool_chunk *chunk = pool->chunks; chunk; chunk = chunk->next) {
		uint64_t offset = gpu_addr(block) - gpu_addr(chunk->memory.address);

		if (offset < chunk->memory.bytes) {
			chunk->free_blocks |= UINT64_C(1) << offset / chunk->block_bytes;
			return;
		}
	}
}

int kqi_pool_release(struct kqi_pool *pool)
{
	int err = 0;

	while (pool->chunks) {
		struct kqi_pool_chunk *chunk = pool->chunks;

		pool->chunks = chunk->next;
		TEAR_DOWN(err, kqi_memory_free(&chunk->memory));
		free(chunk);
	}
	return err;
}
