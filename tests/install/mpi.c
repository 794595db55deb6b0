/* mpi CONFIG FOLDER, on three ranks: two train together on a communicator of their own, in ways that
 * fail and that work. The third rank takes no part, and MPI is still the program's afterwards. */
#include <mpi.h>
#include <pthread.h>
#include <seamoon/seamoon_c.h>
#include <stdio.h>
#include <string.h>

static int rank, communicator, starving, mistakes;
static seamoon_resources resources = {.device = "cpu", .threads = 1};
static seamoon_training training = {.communicator = &communicator, .resume = 1};

/* With the linker's --wrap=malloc, so that seamoon can run out of memory on one rank, and MPI not. */
void* __real_malloc(size_t bytes);
void* __wrap_malloc(size_t bytes) { return starving ? NULL : __real_malloc(bytes); }

static int second_rank_starves(const seamoon_progress* progress, void* context) {
  starving = rank == 1 && progress->residues > 0;
  return 0;
}

static int second_rank_cancels(const seamoon_progress* progress, void* context) {
  return rank == 1 && progress->epoch >= 1;
}

static int cannot_be_copied(MPI_Comm group, int key, void* state, void* in, void* out, int* kept) {
  return MPI_ERR_OTHER;
}

static void* expect_failure(void* cause) {
  if (seamoon_train(&training, &resources, NULL) != SEAMOON_FAILED ||
      strstr(seamoon_error(), cause) == NULL) {
    fprintf(stderr, "rank %d expected '%s', and has '%s'\n", rank, (char*)cause, seamoon_error());
    ++mistakes;
  }
  return NULL;
}

static void misuse_mpi(MPI_Comm pair) {
  pthread_t other;
  pthread_create(&other, NULL, expect_failure, "only the thread that started MPI");
  pthread_join(other, NULL);

  MPI_Comm bridge;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, pair, 1 - rank, 0, &bridge);
  communicator = MPI_Comm_c2f(bridge);
  expect_failure("intercommunicator");
  communicator = MPI_Comm_c2f(pair);

  /* The pair's handler would end the job, and must be back afterwards. */
  int key;
  MPI_Errhandler handler;
  MPI_Comm_create_keyval(cannot_be_copied, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(pair, key, NULL);
  expect_failure("MPI_Comm_dup failed");
  MPI_Comm_delete_attr(pair, key);
  MPI_Comm_get_errhandler(pair, &handler);
  mistakes += handler != MPI_ERRORS_ARE_FATAL;
}

/* A failure on one rank must neither leave the other waiting, nor have it aborted. */
static void fail_and_train(void) {
  resources.precision = 99 * rank;
  expect_failure("rank 1: the precision");
  resources.precision = SEAMOON_DEFAULT;
  training.progress = second_rank_starves;
  expect_failure("rank 1: out of memory");
  starving = 0;
  training.progress = second_rank_cancels;
  mistakes += seamoon_train(&training, &resources, NULL) != SEAMOON_CANCELLED;
  training.resume = 0;
  expect_failure("earlier run");
}

int main(int argc, char** argv) {
  training.config = argv[1];
  training.folder = argv[2];
  expect_failure("MPI_Init"); /* had it started MPI itself, the next line would fail */
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm pair;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
  communicator = MPI_Comm_c2f(pair);
  if (rank < 2) {
    misuse_mpi(pair);
    fail_and_train();
  }
  MPI_Allreduce(MPI_IN_PLACE, &mistakes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return mistakes > 0;
}
