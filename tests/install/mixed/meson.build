project('halo', 'c', 'fortran')
executable('halo', 'halo.f90', 'at_exit.c',
  dependencies: [dependency('mpi', language: 'c'), dependency('mpi', language: 'fortran')])
