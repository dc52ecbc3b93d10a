foreach name : ['grow_tree', 'replay']
  executable(name, name + '.cc', dependencies: [targets['trainer/measure'], targets['trainer/study']], build_by_default: false)
endforeach
