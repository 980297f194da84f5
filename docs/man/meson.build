scdoc = find_program('scdoc', required: false)
summary('Man pages', scdoc.found() ? 'yes' : 'left out (they need scdoc)')
if not scdoc.found()
  subdir_done()
endif

foreach name : ['kqdispatch', 'kqhqd', 'kqinfo', 'kqlab'] + (have_kqsim ? ['kqsim'] : [])
  programs += custom_target(name + '.1',
    input: name + '.1.scd',
    output: name + '.1',
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1')
endforeach
