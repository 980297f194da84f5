foreach name : ['mask', 'residency']
  test('tools ' + name,
       executable('test_' + name, 'test_' + name + '.c', dependencies: [common_dep, check_dep]),
       protocol: 'tap', suite: 'quick')
endforeach

foreach name, suite : {'placement': 'quick', 'usage': 'quick', 'kernels': 'quick',
                       'endings': 'quick', 'slow': 'slow'}
  test('kqdispatch ' + name, python, args: [tap, files('test_' + name + '.py')],
       kwargs: tap_test, suite: suite)
endforeach
