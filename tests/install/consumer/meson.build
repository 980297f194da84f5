# A user's project. The test adds subprojects/libkq.wrap.
project('consumer', 'c')
executable('consumer', 'main.c', dependencies: dependency('libkq'))
