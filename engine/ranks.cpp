#include "engine/ranks.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <exception>
#include <numeric>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>

#include "kernels/error.h"

namespace seamoon {
namespace {

std::string current_message() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an unknown exception";
  }
}

}  // namespace

// Every collective call starts with a meeting, which is the same exchange whatever follows it. So a
// rank that has failed can answer the others without knowing which call they are at.
struct Ranks::Group {
  Place place;
  std::shared_ptr<Transport> transport;
  int depth = 0;  // of together()
  bool abandoned = false;

  // A failure in the middle of an exchange leaves the ranks out of step.
  template <class Exchange>
  auto or_abandon(const Exchange& exchange) {
    try {
      return exchange();
    } catch (...) {
      abandoned = true;
      throw;
    }
  }

  // `ready` is called once the memory is there.
  template <class Ready>
  std::vector<std::string> gather(std::string_view bytes, const Ready& ready) {
    std::vector<std::int64_t> wide(place.count, INT64_MAX);
    wide[place.rank] = std::ssize(bytes);
    ready();
    or_abandon([&] { transport->least(wide); });
    const std::int64_t total = std::reduce(wide.begin(), wide.end());
    require(total <= INT_MAX, "the ranks cannot gather {} bytes at once", total);
    const std::vector<int> sizes(wide.begin(), wide.end());
    std::vector<int> starts(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    std::string all(total, '\0');
    ready();
    if (total > 0) or_abandon([&] { transport->gather(bytes, sizes, starts, all.data()); });
    std::vector<std::string> parts(sizes.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = all.substr(starts[i], sizes[i]);
    return parts;
  }

  struct Arrival {
    bool vote = false;
    bool leaving = false;  // together()
    std::optional<std::string> failure{};
  };

  // Returns whether any rank voted. If one has failed it throws, on a rank that is leaving only
  // once those further in have come out as far.
  bool meet(const Arrival& own) {
    const std::int64_t level = 2 * depth - (own.leaving ? 1 : 0);
    while (true) {
      std::array<std::int64_t, 4> least{own.failure ? place.rank : place.count, own.vote ? 0 : 1,
                                        level, -level};
      or_abandon([&] { transport->least(least); });
      const std::int64_t failed = least[0], outermost = least[2], innermost = -least[3];
      if (failed == place.count) return least[1] == 0;
      const std::string message = or_abandon([&] {
        return gather(failed == place.rank ? own.failure.value_or("") : "", [] {})[failed];
      });
      if (level == outermost && level < innermost) continue;
      if (failed == 0) throw Error(message);
      fail("rank {}: {}", failed, message);
    }
  }
};

Ranks::Ranks(Place place, std::shared_ptr<Transport> transport)
    : place_(place), group_(std::make_shared<Group>(Group{place, std::move(transport)})) {}

void Ranks::abandon() const {
  if (group_) group_->abandoned = true;
}

void Ranks::barrier() const { static_cast<void>(any(false)); }

bool Ranks::any(bool condition) const {
  return count() > 1 ? group_->meet({.vote = condition}) : condition;
}

void Ranks::sum(std::span<float> values) const {
  barrier();
  if (count() > 1) group_->or_abandon([&] { group_->transport->sum(values); });
}

void Ranks::sum(std::span<double> values) const {
  barrier();
  if (count() > 1) group_->or_abandon([&] { group_->transport->sum(values); });
}

std::vector<std::string> Ranks::gather(std::string_view bytes) const {
  if (count() == 1) return {std::string(bytes)};
  return group_->gather(bytes, [this] { barrier(); });
}

std::vector<std::vector<std::string>> Ranks::gather_lists(
    std::span<const std::string> items) const {
  std::string packed;
  for (const std::string& item : items) {
    const std::uint64_t size = item.size();
    packed.append(reinterpret_cast<const char*>(&size), sizeof size).append(item);
  }
  std::vector<std::vector<std::string>> lists;
  for (const std::string& bytes : gather(packed)) {
    auto& list = lists.emplace_back();
    for (std::uint64_t at = 0, size = 0; at < bytes.size(); at += sizeof size + size) {
      std::memcpy(&size, &bytes[at], sizeof size);
      list.push_back(bytes.substr(at + sizeof size, size));
    }
  }
  return lists;
}

std::string Ranks::broadcast(std::string_view bytes) const {
  return std::move(gather(is_first() ? bytes : "").front());
}

void Ranks::together(const std::function<void()>& work) const {
  if (count() == 1) return work();
  const auto leave = [](Group* group) { --group->depth; };
  const std::unique_ptr<Group, decltype(leave)> inside(group_.get(), leave);
  ++inside->depth;
  Group::Arrival arrival{.leaving = true};
  try {
    work();
  } catch (...) {
    if (inside->abandoned) throw;
    arrival.failure = inside->or_abandon(current_message);
  }
  inside->meet(arrival);
}

void Ranks::on_first(const std::function<void()>& work) const {
  together([&] {
    if (is_first()) work();
  });
}

std::vector<std::vector<std::size_t>> share_out(std::span<const std::int64_t> costs, int count) {
  require(count > 0, "share_out: there must be a rank, not {}", count);
  std::vector<std::size_t> items(costs.size());
  std::iota(items.begin(), items.end(), 0);
  std::ranges::sort(items, {}, [&](std::size_t item) { return std::pair(-costs[item], item); });

  using Load = std::tuple<std::int64_t, std::size_t, int>;  // cost, items, rank
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (int rank = 0; rank < count; ++rank) loads.emplace(0, 0, rank);
  std::vector<std::vector<std::size_t>> shares(count);
  for (const std::size_t item : items) {
    const auto [cost, held, rank] = loads.top();
    loads.pop();
    shares[rank].push_back(item);
    loads.emplace(cost + costs[item], held + 1, rank);
  }
  for (auto& share : shares) std::ranges::sort(share);
  return shares;
}

}  // namespace seamoon
