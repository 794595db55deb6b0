#pragma once

#include <functional>
#include <utility>

#include "engine/device.h"
#include "kernels/kernel.h"

namespace seamoon::testing {

// A back end whose kernels go to `run`, along with the back end that does all the rest.
class Intercepted : public kernels::Backend {
 public:
  using Run = std::function<void(Backend&, const kernels::Kernel&)>;

  Intercepted(std::unique_ptr<Backend> inner, Run run)
      : inner_(std::move(inner)), run_(std::move(run)) {}

  void run(const kernels::Kernel& kernel) override { run_(*inner_, kernel); }
  [[nodiscard]] std::unique_ptr<Backend> new_stream(int threads) const override {
    return std::make_unique<Intercepted>(inner_->new_stream(threads), run_);
  }

  [[nodiscard]] const kernels::DeviceInfo& info() const override { return inner_->info(); }
  kernels::Memory allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
  kernels::Memory allocate_staging(std::size_t bytes) override {
    return inner_->allocate_staging(bytes);
  }
  [[nodiscard]] std::size_t free_bytes() const override { return inner_->free_bytes(); }
  void copy(void* to, const void* from, std::size_t bytes, Copy direction) override {
    inner_->copy(to, from, bytes, direction);
  }
  void zero(void* data, std::size_t bytes) override { inner_->zero(data, bytes); }
  std::function<void()> mark() override { return inner_->mark(); }
  void synchronize() override { inner_->synchronize(); }
  kernels::Graph capture(const std::function<void()>& work) override {
    return inner_->capture(work);
  }
  [[nodiscard]] kernels::ConvPlan plan(const kernels::ConvShape& shape) const override {
    return inner_->plan(shape);
  }

 private:
  std::unique_ptr<Backend> inner_;
  Run run_;
};

}  // namespace seamoon::testing
