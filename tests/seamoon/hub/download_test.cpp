#include <gmock/gmock.h>
#include <httplib.h>

#include <csignal>
#include <deque>
#include <future>
#include <mutex>

#include "seamoon/hub/checksum.h"
#include "seamoon/hub/fold_models.h"
#include "seamoon/hub/models.h"
#include "tests/support/environment.h"
#include "tests/support/files.h"
#include "tests/support/language.h"
#include "tests/support/program.h"
#include "tests/support/ranks.h"
#include "tests/support/samples.h"

namespace seamoon::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kEsm = "/facebook/esm2_t33_650M_UR50D/resolve/main/";
constexpr const char* kPublished =
    "/PhyloSofS-Team/seamoon/57ff0b5cb258fb07b2718be0c58a8b40dc9862e7/";

std::string content_of(const Path& path) { return std::string(map_file(path).bytes()); }

// A hub on the loopback address, to which every endpoint points. As on the real one, large files
// are redirected to a store, whose own ETag is no digest.
class Download : public ::testing::Test {
 protected:
  Download() {
    server_.Get(".*", [this](const auto& request, auto& response) { answer(request, response); });
    server_.set_tcp_nodelay(true);
    url_ = fmt::format("http://127.0.0.1:{}", server_.bind_to_any_port("127.0.0.1"));
    listening_ = std::async(std::launch::async, [this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
    for (const char* name : {"HF_ENDPOINT", "SEAMOON_ENDPOINT"}) environment_.set(name, url_ + '/');
    for (const char* name : {"HF_HUB_OFFLINE", "SEAMOON_OFFLINE"}) environment_.set(name, "0");
    environment_.set("no_proxy", "127.0.0.1");
    environment_.set("SEAMOON_HOME", scratch_ / "home");
    environment_.set("HF_HUB_CACHE", scratch_ / "hub");
    for (int i = 0; weights_.size() < 100000; ++i) weights_ += std::to_string(i);
    files_ = {{kEsm + std::string("config.json"), "{}"},
              {kEsm + std::string("pytorch_model.bin"), weights_}};
  }
  ~Download() override { server_.stop(); }

  [[nodiscard]] Path folder() const {
    return scratch_ / "home/encoders/facebook/esm2_t33_650M_UR50D";
  }
  static std::string failure() {
    return error_of([] { find_encoder("ESM"); });
  }

  void serve_published_files() {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(shared_path("published"))) {
      const Path path = entry.path().lexically_relative(shared_path("published"));
      if (entry.is_regular_file() && !path.string().starts_with("utils")) {
        files_[kPublished + path.string()] = content_of(entry);
      }
    }
  }

  const Scratch scratch_;
  Environment environment_;
  std::string url_, weights_;
  std::map<std::string, std::string> files_;
  std::vector<std::string> ranges_;                // asked of the store
  std::atomic<std::size_t> allowance_ = SIZE_MAX;  // bytes that the store sends in all
  std::size_t cut_after_ = SIZE_MAX;               // bytes that it sends on one connection
  bool corrupts_ = false, ignores_ranges_ = false;
  int proxied_ = 0;
  std::string commit_;  // that the hub says its main branch is at
  std::function<void()> after_an_answer_{};
  struct Refusal {
    std::string method;
    int status;
    httplib::Headers headers{};
  };
  std::deque<Refusal> refusals_;  // each answers the next request with its method

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock(mutex_);
    const std::string path = request.path.substr(request.path.starts_with(url_) ? url_.size() : 0);
    proxied_ += path != request.path ? 1 : 0;
    const bool from_store = path.starts_with("/store");
    const auto file = files_.find(path.substr(from_store ? 6 : 0));
    if (!refusals_.empty() && refusals_.front().method == request.method) {
      response.status = refusals_.front().status;
      response.headers = refusals_.front().headers;
      response.set_content("<html>sorry", "text/html");
      refusals_.pop_front();
    } else if (file == files_.end()) {
      response.status = 404;
    } else if (from_store) {
      if (request.method == "GET") ranges_.push_back(request.get_header_value("Range"));
      // The library applies these to any response.
      if (ignores_ranges_) const_cast<httplib::Request&>(request).ranges.clear();
      send_from_store(file->second, response);
    } else if (file->second.size() > 1000) {
      response.set_header("X-Linked-Etag", '"' + hub::sha256(file->second) + '"');
      if (!commit_.empty())
        response.set_header("X-Linked-Size", std::to_string(file->second.size()));
      response.set_redirect("/store" + path);
    } else {
      response.set_header("ETag", "W/\"" + hub::git_object_id(file->second) + '"');
      response.set_content(file->second, "text/plain");
    }
    if (!commit_.empty()) response.set_header("X-Repo-Commit", commit_);
    if (after_an_answer_) after_an_answer_();
  }

  void send_from_store(std::string content, httplib::Response& response) {
    if (corrupts_) content[500] ^= 1;
    response.set_header("ETag", "\"store\"");
    response.set_content_provider(
        content.size(), "application/octet-stream",
        [this, content](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
          const std::size_t count = std::min({length, cut_after_, allowance_.load()});
          allowance_ -= count;
          sink.write(&content[offset], count);
          return count == length;
        });
  }

  std::mutex mutex_;
  httplib::Server server_;
  std::future<void> listening_;
};

TEST(Checksums, MatchGitAndTheStandard) {
  EXPECT_EQ(hub::git_object_id("hello\n"), "ce013625030ba8dba906f756967f9e9ca394464a");
  EXPECT_EQ(hub::sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST_F(Download, TheCommandShowsTheSizeFollowsRedirectsAndFetchesOnce) {
  const Outcome first = run_seamoon({"download", "ESM-encoder"});
  EXPECT_EQ(first.out, folder().string() + '\n') << first.err;
  EXPECT_THAT(first.err, HasSubstr("pytorch_model.bin and 1 more (100.0 kB in all)"));
  EXPECT_EQ(content_of(folder() / "pytorch_model.bin"), weights_);
  environment_.set("HF_HUB_OFFLINE", "1");
  EXPECT_EQ(find_encoder("ESM"), folder());
  EXPECT_THAT(ranges_, ElementsAre(""));
}

TEST_F(Download, CutConnectionsAreResumed) {
  cut_after_ = 40000;
  EXPECT_EQ(content_of(find_encoder("ESM") / "pytorch_model.bin"), weights_);
  EXPECT_THAT(ranges_, ElementsAre("", "bytes=40000-", "bytes=80000-"));
}

TEST_F(Download, ALaterRunContinuesWhetherOrNotTheServerHeedsRanges) {
  for (const bool ignores : {false, true}) {
    remove_all(folder());
    allowance_ = 30000;
    EXPECT_THAT(failure(), HasSubstr("cannot download"));
    EXPECT_FALSE(exists(folder() / "pytorch_model.bin"));
    allowance_ = SIZE_MAX;
    ignores_ranges_ = ignores;
    std::int64_t counted = 0;
    find_encoder("ESM", {[&](const std::string&, std::int64_t total, std::int64_t held) {
                           EXPECT_EQ(total, std::ssize(weights_));
                           EXPECT_EQ(counted = held, 30000);
                         },
                         [&](std::int64_t bytes) { counted += bytes; }});
    EXPECT_EQ(counted, std::ssize(weights_));
    EXPECT_EQ(content_of(folder() / "pytorch_model.bin"), weights_);
  }
}

TEST_F(Download, WrongBytesAreNeverKept) {
  corrupts_ = true;
  EXPECT_THAT(failure(), HasSubstr("does not have the digest " + hub::sha256(weights_)));
  EXPECT_THAT(files_in(folder()), ElementsAre(folder() / "config.json"));
  allowance_ = 30000;  // leaves a wrong start behind
  EXPECT_THAT(failure(), HasSubstr("cannot download"));
  corrupts_ = false;
  allowance_ = SIZE_MAX;
  EXPECT_EQ(content_of(find_encoder("ESM") / "pytorch_model.bin"), weights_);
}

TEST_F(Download, ABusyServerIsAskedAgainWhenItSaysTo) {
  refusals_ = {{"HEAD", 429, {{"Retry-After", "1"}}},
               {"GET", 503, {{"Retry-After", "0"}}},
               {"GET", 429, {{"Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT"}}}};
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome = run_seamoon({"download", "ESM-encoder"});
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("(status 429): asking again in 1 s"),
                                 HasSubstr("(status 503): asking again in 0 s"),
                                 HasSubstr("(status 429): asking again in 0 s")));
  EXPECT_EQ(content_of(folder() / "config.json"), "{}");
  EXPECT_EQ(content_of(folder() / "pytorch_model.bin"), weights_);
}

TEST_F(Download, ARefusalEndsInAWaitOrAMessage) {
  const auto outcome_of = [&](const Refusal& refusal, int times) {
    refusals_.assign(times, refusal);
    return error_of([] {
      find_encoder("ESM", {.waiting = [](long /*status*/, std::int64_t seconds) {
                     require(seconds == 0, "a wait of {} s", seconds);
                   }});
    });
  };
  EXPECT_THAT(outcome_of({"HEAD", 429, {{"RateLimit", "\"resolvers\";r=0;t=55"}}}, 1),
              HasSubstr("a wait of 56 s"));
  EXPECT_THAT(outcome_of({"HEAD", 429, {{"RateLimit", "\"resolvers\";r=9;t=55"}}}, 1),
              HasSubstr("a wait of 1 s"));
  EXPECT_THAT(outcome_of({"GET", 429, {{"Retry-After", "3600"}}}, 1),
              HasSubstr("status 429, and asks to be left for 3600 s"));
  EXPECT_THAT(outcome_of({"GET", 403}, 1), HasSubstr("status 403"));
  EXPECT_THAT(outcome_of({"HEAD", 401}, 1), HasSubstr("no such model, or wants a login"));
  EXPECT_THAT(outcome_of({"GET", 503, {{"Retry-After", "0"}}}, 5), HasSubstr("status 503"));
  EXPECT_EQ(outcome_of({"GET", 503, {{"Retry-After", "0"}}}, 4), "");
}

// Some of libcurl's TLS back ends raise it, on the thread that reads.
TEST_F(Download, ABrokenPipeDoesNotReachTheProgram) {
  static volatile std::sig_atomic_t caught = 0;
  const auto before = std::signal(SIGPIPE, [](int /*signal*/) { caught = 1; });
  find_encoder("ESM", {.received = [](std::int64_t /*bytes*/) { std::raise(SIGPIPE); }});
  EXPECT_EQ(caught, 0);
  std::raise(SIGPIPE);
  EXPECT_EQ(caught, 1);
  std::signal(SIGPIPE, before);
}

TEST_F(Download, TwoAtOnceFetchItOnce) {
  auto other =
      std::async(std::launch::async, [] { return run_seamoon({"download", "ESM-encoder"}); });
  EXPECT_EQ(run_seamoon({"download", "ESM-encoder"}).status, 0);
  EXPECT_EQ(other.get().status, 0);
  EXPECT_THAT(ranges_, ElementsAre(""));
  EXPECT_EQ(content_of(folder() / "pytorch_model.bin"), weights_);
}

TEST_F(Download, ThreeRanksAskNoMoreOfTheServerThanOne) {
  NEEDS_MPIRUN();
  for (const Path& file :
       files_in(write_language_model(scratch_ / "m", language::Family::esm2, 32))) {
    files_[kEsm + file.filename().string()] = content_of(file);
  }
  write_file(scratch_ / "a.fa", ">a\nMKVL\n");
  const std::vector<std::string> command{
      "precompute-from-fasta", "-i", "a.fa", "-e", "ESM", "-d", "cpu"};
  std::atomic<int> answers = 0;
  after_an_answer_ = [&] { ++answers; };
  ASSERT_EQ(run_seamoon(command, scratch_.path()).status, 0);
  const int for_one = answers.exchange(0);
  remove_all(folder());
  EXPECT_EQ(run_seamoon_on_ranks(3, command, scratch_.path()).status, 0);
  EXPECT_EQ(answers, for_one);
}

TEST_F(Download, ShardsOfTheDecoderAreLeftOut) {
  files_[kEsm + std::string("model.safetensors.index.json")] =
      R"({"weight_map": {"encoder.a": "1.safetensors", "decoder.a": "2.safetensors"}})";
  files_[kEsm + std::string("1.safetensors")] = "one";
  files_[kEsm + std::string("2.safetensors")] = "two";
  EXPECT_THAT(files_in(find_encoder("ESM")),
              ElementsAre(folder() / "1.safetensors", folder() / "config.json",
                          folder() / "model.safetensors.index.json"));
}

TEST_F(Download, AllFilesAreOfOneCommitThoughTheBranchMoves) {
  const std::string first(40, 'a'), pinned = "/facebook/esm2_t33_650M_UR50D/resolve/" + first;
  files_[pinned + "/config.json"] = "{}";
  files_[pinned + "/pytorch_model.bin"] = weights_;
  commit_ = first;
  after_an_answer_ = [this] {
    commit_ = std::string(40, 'b');
    files_[kEsm + std::string("config.json")] = "{ }";
    files_[kEsm + std::string("model.safetensors")] = "newer";
  };
  EXPECT_THAT(files_in(find_encoder("ESM")),
              ElementsAre(folder() / "config.json", folder() / "pytorch_model.bin"));
  EXPECT_EQ(content_of(folder() / "config.json"), "{}");
}

TEST_F(Download, SeveralNamesAreAnnouncedAsOneBeforeTheFirstByte) {
  files_["/a/b/resolve/main/config.json"] = "{}";
  files_["/a/b/resolve/main/model.safetensors"] = weights_ + "more";
  std::vector<std::int64_t> totals;
  download({"ESM-encoder", "a/b", "a/b"},
           {[&](const std::string&, std::int64_t total, std::int64_t) {
             totals.push_back(total);
             EXPECT_FALSE(exists(folder()));
           }});
  EXPECT_THAT(totals, ElementsAre(2 * weights_.size() + 8));
}

TEST_F(Download, MoreBytesThanPromisedAreNotStored) {
  const hub::RemoteFile file{url_ + kEsm + "pytorch_model.bin", hub::sha256(""), 9, scratch_ / "x"};
  EXPECT_THAT(error_of([&] { hub::fetch({file}, {}); }), HasSubstr("more than its 9 bytes"));
}

TEST_F(Download, AMirrorsPasswordIsNeverPrinted) {
  for (const char* name : {"HF_ENDPOINT", "SEAMOON_ENDPOINT"}) {
    environment_.set(name, "http://me:secret@" + url_.substr(7));
  }
  for (const char* name : {"ESM-encoder", "ProstT5-encoder", "ESM"}) {  // only the first is there
    EXPECT_THAT(run_seamoon({"download", name}).err,
                AllOf(HasSubstr(url_), Not(HasSubstr("secret"))));
  }
}

TEST_F(Download, TheExamplesServeTheCommandsDefaults) {
  NEEDS_SHARED_DATA();
  serve_published_files();
  std::int64_t left = 0;
  const Path examples = download(
      {"examples"}, {[&](const std::string&, std::int64_t total, std::int64_t) { left = total; },
                     [&](std::int64_t bytes) { left -= bytes; }})[0];
  EXPECT_EQ(left, 0);
  EXPECT_THAT(run_seamoon({"evaluate", "-d", "cpu"}, examples).out, HasSubstr("total samples: 7"));
  EXPECT_THAT(run_seamoon({"precompute-w-gt", "-e", "none"}, examples).err, HasSubstr("70 of 70"));

  write_file(examples / "data_test/example_list.txt", "edited");
  environment_.set("SEAMOON_OFFLINE", "1");
  download({"examples"});
  EXPECT_EQ(content_of(examples / "data_test/example_list.txt"), "edited");
}

TEST_F(Download, AProxyIsHeeded) {
  // The server is its own proxy, and only a request through it has the whole URL as its path.
  files_.clear();
  files_["/via/proxy/resolve/main/config.json"] = "{}";
  files_["/via/proxy/resolve/main/model.safetensors"] = "weights";
  environment_.set("no_proxy", "none");
  environment_.set("http_proxy", url_);
  EXPECT_EQ(content_of(download({"via/proxy"})[0] / "model.safetensors"), "weights");
  EXPECT_GT(proxied_, 0);
}

TEST_F(Download, AProxysAnswerIsNotTakenForTheHubs) {
  for (const int status : {200, 404}) {  // to CONNECT, and then it hangs up
    httplib::Server proxy;
    proxy.set_keep_alive_max_count(1);
    proxy.set_pre_routing_handler([&](const auto& /*request*/, auto& response) {
      response.status = status;
      return httplib::Server::HandlerResponse::Handled;
    });
    const int port = proxy.bind_to_any_port("127.0.0.1");
    const std::jthread listening([&] { proxy.listen_after_bind(); });
    while (!proxy.is_running()) std::this_thread::yield();
    environment_.set("no_proxy", "none");
    environment_.set("https_proxy", fmt::format("http://127.0.0.1:{}", port));
    environment_.set("HF_ENDPOINT", fmt::format("https://127.0.0.1:{}", port));
    EXPECT_THAT(failure(), AllOf(HasSubstr("cannot download"), Not(HasSubstr("no digest")),
                                 Not(HasSubstr("no such model"))));
    proxy.stop();
  }
}

TEST_F(Download, HuggingFacesOwnCacheIsUsed) {
  const Path model = scratch_ / "hub/models--Rostlab--ProstT5", snapshot = model / "snapshots/abc";
  make_directories(snapshot);
  make_directories(model / "refs");
  write_file(model / "refs/main", "abc");
  write_file(snapshot / "config.json", "{}");
  EXPECT_THAT(error_of([] { find_encoder("ProstT5"); }), HasSubstr("has no such model"));
  write_file(snapshot / "pytorch_model.bin", "weights");
  EXPECT_EQ(find_encoder("ProstT5"), snapshot);
  environment_.set("HOME", scratch_.path());
  environment_.set("HF_HUB_CACHE", "~/hub");
  EXPECT_EQ(find_encoder("ProstT5"), snapshot);
}

TEST_F(Download, OfflineItSaysWhichFileToPutWhere) {
  environment_.set("SEAMOON_OFFLINE", "1");
  EXPECT_THAT(failure(), AllOf(HasSubstr("SEAMOON_OFFLINE is set"), HasSubstr(folder().string())));
  const Outcome outcome = run_seamoon({"download", "ESM"});
  const std::string file = "weights/ESM_2024-06-19_00-57-09/best_model_epoch_125.pt";
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(url_ + kPublished + file),
                                 HasSubstr((scratch_ / "home/published" / file).string())));
  make_directories((scratch_ / "home/published" / file).parent_path());
  write_file(scratch_ / "home/published" / file, "<html>a page about the file");
  EXPECT_THAT(error_of([] { download({"ESM"}); }), HasSubstr("has another digest"));
  EXPECT_THAT(error_of([] { download({"../up"}); }), HasSubstr("is none of ProstT5_5ref"));
  EXPECT_THAT(error_of([] { find_encoder("ESM3"); }), HasSubstr("none of the language models"));
  EXPECT_THAT(ranges_, IsEmpty());
}

TEST_F(Download, Ember3dComesFromItsCommitAndOnlyWithItsDigest) {
  for (const auto& [name, digest] :
       {std::pair{"EMBER3D", "2a5ae60534978d82e90f4e4690416d1f87878f96"},
        {"EMBER3D_ProstT5", "2e755246cf9d3a7bf69650c0f343471628a517bc"}}) {
    const std::string file = fmt::format("model/{}.model", name);
    files_["/kWeissenow/EMBER3D/40ab3c540a87ea791aacb8a42416b5ab247024ad/" + file] = weights_;
    ranges_.clear();
    const Outcome outcome = run_seamoon({"download", name});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(digest));
    EXPECT_THAT(ranges_, Not(IsEmpty()));
    EXPECT_FALSE(exists(scratch_ / "home/ember3d" / file));
  }
}

TEST_F(Download, Ember3dGetsTheEncoderOfItsCheckpoint) {
  using language::Family;
  const std::string own = scratch_ / "own.model";
  write_file(own, "weights");
  const Path prost = write_language_model(scratch_ / "prost", Family::prost_t5, 16);
  const Path esm = write_language_model(scratch_ / "esm", Family::esm2, 16);
  const auto error_for = [](const FoldChoice& choice) {
    return error_of([&] { find_fold_model(choice); });
  };
  EXPECT_THAT(error_for({}), HasSubstr("/model/EMBER3D.model"));
  EXPECT_THAT(error_for({.prost_t5 = true}), HasSubstr("/model/EMBER3D_ProstT5.model"));
  EXPECT_THAT(error_for({.t5_dir = prost}), HasSubstr("/model/EMBER3D_ProstT5.model"));
  EXPECT_THAT(error_for({.encoder_at_hand = prost}), HasSubstr("/model/EMBER3D_ProstT5.model"));
  EXPECT_THAT(error_for({.weights = "EMBER3D", .encoder = prost}),
              HasSubstr("means ProstT5, but the model EMBER3D means ProtT5"));
  EXPECT_THAT(error_for({.encoder = esm}), HasSubstr("this is ESM-2"));
  EXPECT_THAT(error_for({.weights = "typo"}), HasSubstr("typo: no such file"));
  EXPECT_EQ(find_fold_model({.weights = own, .encoder_at_hand = prost}).encoder, prost);

  // The published program leaves its download in `--t5-dir`, laid out as Hugging Face's cache.
  const Path theirs = scratch_ / "t5/models--Rostlab--prot_t5_xl_half_uniref50-enc";
  write_language_model(theirs / "snapshots/abc", Family::prot_t5, 16);
  make_directories(theirs / "refs");
  write_file(theirs / "refs/main", "abc");
  EXPECT_EQ(find_fold_model({.weights = own, .t5_dir = scratch_ / "t5"}).encoder,
            theirs / "snapshots/abc");

  const std::string prot = "Rostlab/prot_t5_xl_half_uniref50-enc";
  files_['/' + prot + "/resolve/main/config.json"] = "{}";
  files_['/' + prot + "/resolve/main/pytorch_model.bin"] = weights_;
  EXPECT_EQ(find_fold_model({.weights = own, .encoder_at_hand = esm}).encoder,
            scratch_ / "home/encoders" / prot);
}

TEST_F(Download, PublishedModelsComeWithTheirConfigurationAndSpecialRows) {
  NEEDS_SHARED_DATA();
  serve_published_files();
  const Model model = find_model("ProstT5", "", SpecialRows::wanted);
  EXPECT_EQ(model.config, ModelConfig{});
  ASSERT_EQ(model.special_rows.shape(), (Shape{2, 1024}));
  write_file(model.path, "damaged");
  EXPECT_TRUE(identical(TensorFile{find_model("ProstT5", "", SpecialRows::if_carried).state},
                        TensorFile{model.state}));

  // Weights in a copy of the repository find the samples beside them.
  ranges_.clear();
  remove_all(scratch_ / "home");
  const Path copy =
      shared_path("published") / model.path.lexically_relative(scratch_ / "home/published");
  EXPECT_TRUE(
      identical(find_model(copy, "", SpecialRows::wanted).special_rows, model.special_rows));
  EXPECT_THAT(ranges_, IsEmpty());
}

}  // namespace
}  // namespace seamoon::testing
