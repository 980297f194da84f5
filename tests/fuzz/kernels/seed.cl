/* A little of all that the loader handles: data, a relocation, LDS, and hidden arguments. */
constant int table[4] = { 1, 2, 3, 4 };
constant int *constant pointer = &table[2];

kernel void first(global int *out, local int *shared, int4 value, char small)
{
	shared[0] = *pointer + value.y + small;
	out[__builtin_amdgcn_workgroup_size_x()] = shared[out[0]] + table[out[1]];
}

kernel __attribute__((reqd_work_group_size(64, 1, 1))) void second(void)
{
}
