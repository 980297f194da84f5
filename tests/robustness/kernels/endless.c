__attribute__((amdgpu_kernel, visibility("protected"))) void endless(void)
{
	for (;;)
		__builtin_amdgcn_s_sleep(127);
}
