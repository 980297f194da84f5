llvm_config = get_option('llvm_config')
if llvm_config == '' and get_option('kqsim').allowed()
  llvm_config = run_command(find_llvm, 'llvm-config', check: false).stdout().strip()
endif
have_kqsim = get_option('kqsim').require(llvm_config != '',
  error_message: 'kqsim needs LLVM\'s development package').allowed()
summary('kqsim', have_kqsim ? llvm_config : 'left out')
if not have_kqsim
  subdir_done()
endif

subdir('gpu/isa')
subdir('gpu')
