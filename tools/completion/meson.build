# bash-completion loads a file by the name of the command being completed.
foreach name : ['kqdispatch', 'kqhqd', 'kqinfo', 'kqlab'] + (have_kqsim ? ['kqsim'] : [])
  install_data('kq.bash', rename: name,
               install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach
