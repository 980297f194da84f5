subdir('kqdispatch')
subdir('kqinfo')
subdir('kqhqd')
subdir('kqlab')
