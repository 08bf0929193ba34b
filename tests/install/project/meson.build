project('transpose', 'c')
executable('transpose', 'transpose.c', dependencies: dependency('mpi', language: 'c', method: get_option('method')))
