#include "engine/io/pickle.h"

#include <bit>
#include <cstring>
#include <utility>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon::pickle {

const Value& Value::as(Kind expected) const {
  require(kind == expected, "the pickle is damaged: a value is of the wrong kind");
  return *this;
}

const Value& Value::as_call_of(std::string_view global) const {
  require(kind == Kind::call && text == global, "the pickle is damaged: no call of {}", global);
  return *this;
}

const Value& Value::at(std::size_t index) const {
  require(index < items.size(), "the pickle is damaged: a tuple is too short");
  return *items[index];
}

const Value* Value::find(std::string_view key) const {
  for (std::size_t i = 0; kind == Kind::dict && i < items.size(); i += 2) {
    if (items[i]->kind == Kind::text && items[i]->text == key) return items[i + 1];
  }
  return nullptr;
}

// Python's stack machine. Each opcode does work in proportion to the bytes that led to it.
class Document::Machine {
 public:
  Machine(Document& document, std::string_view bytes,
          const std::function<bool(std::string_view)>& allowed)
      : document_(document), rest_(bytes), allowed_(allowed), size_(bytes.size()) {}

  const Value* run() {
    for (Opcode opcode = next(); opcode != Opcode::stop; opcode = next()) step(opcode);
    return &pop();
  }

 private:
  using Items = std::vector<const Value*>;

  void step(Opcode opcode) {
    using enum Opcode;
    // clang-format off
    switch (opcode) {
      case proto:            take(1); return;
      case frame:            take(8); return;
      case mark:             return marks_.push_back(stack_.size());
      case none:             return push({});
      case newfalse:         return push({.kind = Kind::boolean, .integer = 0});
      case newtrue:          return push({.kind = Kind::boolean, .integer = 1});
      case binint1:          return push({.kind = Kind::integer, .integer = take_unsigned(1)});
      case binint2:          return push({.kind = Kind::integer, .integer = take_unsigned(2)});
      case binint:           return push({.kind = Kind::integer, .integer = take_signed(4)});
      case long1:            return push({.kind = Kind::integer, .integer = take_signed(take_unsigned(1))});
      case binfloat:         return push({.kind = Kind::real, .real = take_real()});
      case short_binunicode: return push({.kind = Kind::text, .text = take(take_unsigned(1))});
      case binunicode:       return push({.kind = Kind::text, .text = take(take_unsigned(4))});
      case short_binbytes:   return push({.kind = Kind::bytes, .text = take(take_unsigned(1))});
      case binbytes:         return push({.kind = Kind::bytes, .text = take(take_unsigned(4))});
      case empty_dict:       return push({.kind = Kind::dict});
      case empty_list:
      case empty_tuple:      return push({.kind = Kind::sequence});
      case tuple1:           return push({.kind = Kind::sequence, .items = pop(1)});
      case tuple2:           return push({.kind = Kind::sequence, .items = pop(2)});
      case tuple3:           return push({.kind = Kind::sequence, .items = pop(3)});
      case tuple:            return push({.kind = Kind::sequence, .items = pop_to_mark()});
      case append:           return extend(Kind::sequence, pop(1));
      case appends:          return extend(Kind::sequence, pop_to_mark());
      case setitem:          return extend(Kind::dict, pop(2));
      case setitems:         return extend(Kind::dict, pop_to_mark());
      case binput:           return remember(take_unsigned(1));
      case long_binput:      return remember(take_unsigned(4));
      case memoize:          return remember(memo_.size());
      case binget:           return recall(take_unsigned(1));
      case long_binget:      return recall(take_unsigned(4));
      case global:           return push_global_from_lines();
      case stack_global:     return push_global_from_stack();
      case binpersid:        return push({.kind = Kind::persistent, .items = pop_arguments()});
      case reduce:           return record_call();
      case build:            return set_state();
      default: fail("the pickle is damaged, or is not plain data: opcode {:#04x} at byte {}",
                    static_cast<std::uint8_t>(opcode), size_ - rest_.size() - 1);
    }
    // clang-format on
  }

  std::string_view take(std::size_t count) {
    require(count <= rest_.size(), "the pickle is truncated");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  Opcode next() { return static_cast<Opcode>(take(1)[0]); }

  std::int64_t take_unsigned(std::size_t count) {
    std::int64_t value = 0;
    require(count <= sizeof value, "the pickle has an integer of more than 64 bits");
    take(count).copy(reinterpret_cast<char*>(&value), count);
    return value;
  }

  std::int64_t take_signed(std::size_t count) {
    const std::int64_t value = take_unsigned(count);
    const std::size_t unused_bits = 64 - 8 * count;
    return count == 0 ? 0 : (value << unused_bits) >> unused_bits;
  }

  double take_real() { return std::bit_cast<double>(__builtin_bswap64(take_unsigned(8))); }

  std::string_view take_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  void push(Value value) { stack_.push_back(&document_.values_.emplace_back(std::move(value))); }

  void require_values(std::size_t count) const {
    require(stack_.size() >= count + (marks_.empty() ? 0 : marks_.back()),
            "the pickle is damaged: an opcode lacks its operands");
  }

  Value& top() {
    require_values(1);
    return *stack_.back();
  }

  Value& pop() {
    Value& value = top();
    stack_.pop_back();
    return value;
  }

  Items pop(std::size_t count) {
    require_values(count);
    Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  Items pop_to_mark() {
    require(!marks_.empty(), "the pickle is damaged: a mark is missing");
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  Items pop_arguments() {
    constexpr std::size_t kMostArguments = 8;
    const Items& arguments = pop().as(Kind::sequence).items;
    require(arguments.size() <= kMostArguments, "the pickle is damaged: too many arguments");
    return arguments;
  }

  void extend(Kind kind, const Items& items) {
    require(top().kind == kind && (kind != Kind::dict || items.size() % 2 == 0),
            "the pickle is damaged: items do not fit their container");
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void remember(std::size_t index) {
    require(index < size_, "the pickle is damaged: its memo claims more than it holds");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(std::size_t index) {
    require(index < memo_.size() && memo_[index] != nullptr,
            "the pickle is damaged: it refers to a value that it lacks");
    stack_.push_back(memo_[index]);
  }

  void push_global(std::string_view module, std::string_view name) {
    const std::string& dotted = document_.names_.emplace_back(fmt::format("{}.{}", module, name));
    if (dotted != kOrderedDict && !allowed_(dotted)) {
      fail("the pickle asks for Python's '{}'; only tensors and plain data are read",
           excerpt(dotted));
    }
    push({.kind = Kind::global, .text = dotted});
  }

  void push_global_from_lines() {
    const std::string_view module = take_line();
    push_global(module, take_line());
  }

  void push_global_from_stack() {
    const Items parts = pop(2);
    push_global(parts[0]->as(Kind::text).text, parts[1]->as(Kind::text).text);
  }

  void record_call() {
    Items arguments = pop_arguments();
    const std::string_view name = pop().as(Kind::global).text;
    if (name == kOrderedDict && arguments.empty()) {
      push({.kind = Kind::dict});
    } else {
      push({.kind = Kind::call, .text = name, .items = std::move(arguments)});
    }
  }

  void set_state() {
    const Value& state = pop();
    top().state = &state;
  }

  Document& document_;
  std::string_view rest_;
  const std::function<bool(std::string_view)>& allowed_;
  std::size_t size_;
  std::vector<Value*> stack_;
  std::vector<Value*> memo_;
  std::vector<std::size_t> marks_;
};

Document::Document(std::string_view bytes, const std::function<bool(std::string_view)>& allowed)
    : root_(Machine(*this, bytes, allowed).run()) {}

Writer& Writer::op(Opcode opcode) {
  bytes_ += static_cast<char>(opcode);
  return *this;
}

void Writer::little_endian(std::uint64_t value, std::size_t count) {
  bytes_.append(reinterpret_cast<const char*>(&value), count);
}

Writer& Writer::integer(std::int64_t value) {
  if (std::in_range<std::int32_t>(value)) {
    op(Opcode::binint).little_endian(value, 4);
  } else {
    op(Opcode::long1).little_endian(8, 1);
    little_endian(value, 8);
  }
  return *this;
}

Writer& Writer::integers(const std::vector<std::int64_t>& values) {
  op(Opcode::mark);
  for (const std::int64_t value : values) integer(value);
  return op(Opcode::tuple);
}

Writer& Writer::text(std::string_view utf8) {
  require(std::in_range<std::uint32_t>(utf8.size()), "a text is too long for a pickle");
  op(Opcode::binunicode).little_endian(utf8.size(), 4);
  bytes_ += utf8;
  return *this;
}

Writer& Writer::global(std::string_view dotted_name) {
  const std::size_t dot = dotted_name.rfind('.');
  op(Opcode::global).bytes_ +=
      fmt::format("{}\n{}\n", dotted_name.substr(0, dot), dotted_name.substr(dot + 1));
  return *this;
}

}  // namespace seamoon::pickle
