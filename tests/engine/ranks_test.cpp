#include "tests/support/ranks.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "kernels/error.h"

namespace seamoon::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using Strings = std::vector<std::string>;

TEST(Ranks, OneRankKeepsItsValues) {
  const Ranks ranks;
  std::vector<float> values{1, 2};
  ranks.sum(values);
  EXPECT_THAT(values, ElementsAre(1, 2));
  EXPECT_EQ(ranks.broadcast("mine"), "mine");
  EXPECT_EQ(error_of([&] { ranks.together([] { fail("no"); }); }), "no");
}

TEST(Ranks, ListsOfAnyBytesArriveInOrder) {
  const std::vector<Strings> lists{{"", std::string("a\0b", 3)}, {}, {"c"}};
  on_ranks(3, [&](const Ranks& ranks) {
    EXPECT_EQ(ranks.gather_lists(lists[ranks.rank()]), lists);
    EXPECT_EQ(ranks.broadcast(std::to_string(ranks.rank())), "0");
  });
}

TEST(Ranks, AFailureOnOneRankIsThrownOnAll) {
  const Strings errors = errors_on_ranks(3, [](const Ranks& ranks) {
    ranks.together([&] { require(ranks.rank() == 0, "{} broke", ranks.rank()); });
  });
  EXPECT_THAT(errors, Each("rank 1: 1 broke"));
}

TEST(Ranks, AFailureBetweenAnyTwoCallsLeavesNoRankWaiting) {
  constexpr int kPlaces = 7;
  for (int trial = 0; trial < 3 * kPlaces; ++trial) {
    const int culprit = trial / kPlaces;
    on_ranks(3, [&](const Ranks& ranks) {
      int place = 0;
      const auto pass = [&] {
        if (ranks.rank() == culprit && place++ == trial % kPlaces) throw std::bad_alloc();
      };
      const auto work = [&] {
        std::vector<float> values(100);
        pass();
        ranks.sum(values);
        pass();
        ranks.together([&] {
          pass();
          ranks.together([&] {
            EXPECT_EQ(ranks.broadcast("text"), "text");
            pass();
          });
          pass();
          ranks.barrier();
          pass();
        });
        pass();
      };
      EXPECT_EQ(error_of([&] { ranks.together(work); }),
                (culprit > 0 ? fmt::format("rank {}: ", culprit) : "") + "out of memory");
      EXPECT_THAT(ranks.gather(std::to_string(ranks.rank())), ElementsAre("0", "1", "2"));
    });
  }
}

TEST(Ranks, AFailureThatAllHaveCaughtIsOver) {
  on_ranks(2, [](const Ranks& ranks) {
    ranks.together([&] {
      EXPECT_EQ(error_of([&] { ranks.on_first([] { throw 1; }); }), "an unknown exception");
      EXPECT_TRUE(ranks.any(ranks.is_first()));
    });
  });
}

TEST(Ranks, ARankThatAbandonsTheOthersDoesNotWaitForThem) {
  const Strings errors = errors_on_ranks(2, [](const Ranks& ranks) {
    ranks.together([&] {
      if (ranks.is_first()) return;
      ranks.abandon();
      fail("gone");
    });
  });
  EXPECT_THAT(errors, ElementsAre("left waiting", "gone"));
}

TEST(Ranks, SharesHoldEachItemOnceAndDifferByOneItemAtMost) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::int64_t> costs(random() % 40), loads;
    for (auto& cost : costs) cost = static_cast<std::int64_t>(random() % 500);
    std::vector<std::size_t> dealt, all(costs.size());
    for (const auto& share : share_out(costs, 1 + seed % 9)) {
      EXPECT_TRUE(std::ranges::is_sorted(share));
      loads.push_back(0);
      for (const std::size_t item : share) loads.back() += costs[item];
      dealt.insert(dealt.end(), share.begin(), share.end());
    }
    std::ranges::sort(dealt);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(dealt, all);
    costs.push_back(0);
    EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), std::ranges::max(costs));
  }
}

}  // namespace
}  // namespace seamoon::testing
