/* Counts the primes below 1000 by their last digit. The ranks draw numbers from a counter at rank 0, so a fast rank
 * takes more of them, and add what they find to rank 0's histogram. Rank 0 answers none of this. */
#include <mpi.h>
#include <stdio.h>

enum { limit = 1000, counter = 10, cells = 11 };

static int is_prime(long number) {
  for (long divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) return 0;
  }
  return number >= 2;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  long* memory;
  MPI_Win win;
  MPI_Win_allocate(rank == 0 ? cells * sizeof(long) : 0, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
  for (int cell = 0; rank == 0 && cell < cells; ++cell) memory[cell] = 0;
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

  const long one = 1;
  MPI_Win_lock_all(0, win);
  for (;;) {
    long number;
    MPI_Fetch_and_op(&one, &number, MPI_LONG, 0, counter, MPI_SUM, win);
    MPI_Win_flush(0, win);
    if (number >= limit) break;
    if (is_prime(number)) MPI_Accumulate(&one, 1, MPI_LONG, 0, number % 10, 1, MPI_LONG, MPI_SUM, win);
  }
  MPI_Win_unlock_all(win);

  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  if (rank == 0) {
    long primes = 0;
    for (int digit = 0; digit < 10; ++digit) primes += memory[digit];
    printf("%d ranks counted %ld primes below %d\n", ranks, primes, limit);
  }
  MPI_Win_free(&win);
  MPI_Finalize();
  return 0;
}
