/* sequence-c SEQUENCE [WEIGHTS [ENCODER]] prints a protein's first motion, a residue a line. */
#include <seamoon/seamoon_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int condition, const char* message) {
  if (condition) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void check(int status) { require(status == SEAMOON_OK, seamoon_error()); }

int main(int argc, char** argv) {
  require(argc >= 2 && argc <= 4, "usage: sequence-c SEQUENCE [WEIGHTS [ENCODER]]");
  const char* sequence = argv[1];
  const char* weights = argc > 2 ? argv[2] : "ProstT5_5ref";
  const char* encoder = argc > 3 ? argv[3] : "ProstT5";
  seamoon_model* model;
  check(seamoon_load(weights, encoder, NULL, NULL, &model));

  const size_t length = strlen(sequence);
  float* motions = malloc(sizeof(float) * seamoon_motion_count(model) * length * 3);
  require(motions != NULL, "out of memory");
  check(seamoon_predict_sequences(model, &sequence, 1, motions));
  for (size_t i = 0; i < length; ++i)
    printf("%.6f %.6f %.6f\n", motions[3 * i], motions[3 * i + 1], motions[3 * i + 2]);

  free(motions);
  seamoon_free(model);
  return 0;
}
