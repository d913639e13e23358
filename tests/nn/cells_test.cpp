#include "shohin/model/summary.h"
#include "shohin/nn/cell_aids.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

Cost cost_of(const Genotype& genotype, const char* composition = "36@6-6-6") {
  return summarise(ZooNetwork::of_cells(genotype, Composition::parse(composition)).build(3, 32, 32, 10).outputs).total;
}

const std::string kDarts =
    "Genotype(normal=[('sep_conv_3x3', 0), ('sep_conv_3x3', 1), ('sep_conv_3x3', 0), ('sep_conv_3x3', 1), "
    "('sep_conv_3x3', 1), ('skip_connect', 0), ('skip_connect', 0), ('dil_conv_3x3', 2)], normal_concat=range(2, 6), "
    "reduce=[('max_pool_3x3', 0), ('max_pool_3x3', 1), ('skip_connect', 2), ('max_pool_3x3', 1), ('max_pool_3x3', 0), "
    "('skip_connect', 2), ('skip_connect', 2), ('max_pool_3x3', 1)], reduce_concat=[2, 3, 4, 5])";

TEST_CASE("each genotype has the published size, with a batch norm after its pools and without") {
  struct Row {
    const char* name;
    Index with_norm, bare, macs;
  };
  for (const Row& row : {Row{"mild", 2'663'542, 2'661'382, 422'218'368},
                         {"moderate", 2'848'222, 2'847'358, 440'687'232},
                         {"aggressive", 2'313'622, 2'313'622, 374'912'640},
                         {"DARTS_V2", 3'351'502, 3'349'342, 528'359'040},
                         {"pc-darts", 3'638'134, 3'634'678, 556'670'592},
                         {"nasnet", 3'841'750, 3'830'950, 603'452'448},
                         {"amoebanet", 3'159'334, 3'145'078, 488'931'552}}) {
    INFO(std::string(row.name));
    Genotype genotype = built_in_genotype(row.name).value();
    for (const bool norm : {false, true}) {
      genotype.pool_norm = norm;
      const Cost cost = cost_of(genotype);
      CHECK(cost.params == (norm ? row.with_norm : row.bare));
      CHECK(cost.macs == row.macs);
    }
  }
}

TEST_CASE("a genotype is read as DARTS prints it, alone or as the last in a log") {
  CHECK(cost_of(parse_genotype(kDarts)).params == 3'349'342);
  const std::string small =
      "Genotype(normal=[[\"skip_connect\",0],[\"none\",1]],  # (mine\n normal_concat=[2], "
      "reduce=[('avg_pool_3x3', 0), ('conv_7x1_1x7', 1)], reduce_concat=[2], pool_norm=True)";
  CHECK(parse_genotype("epoch 0 genotype = " + small + "\nepoch 1 genotype = " + kDarts).normal.nodes.size() == 4);
  const Genotype last = parse_genotype(kDarts + '\n' + small);
  CHECK((last.pool_norm && last.normal.nodes[0].size() == 1 && last.reduction.nodes[0][1].kernel == 7));
  // SNAS lists every edge.
  const std::string every = "[('none', 0), ('skip_connect', 1), ('sep_conv_5x5', 0), ('none', 1), ('max_pool_3x3', 2)]";
  const Cell cell =
      parse_genotype(fmt::format("Genotype(normal={0}, normal_concat=[3], reduce={0}, reduce_concat=[3])", every))
          .normal;
  CHECK((cell.nodes.size() == 2 && cell.nodes[1].size() == 2 && cell.nodes[1][1].source == 2));
}

TEST_CASE("a wrong genotype is refused with its cause") {
  const auto check = [](std::string_view from, std::string_view to, std::string_view words) {
    std::string text = kDarts;
    check_refused([&] { parse_genotype(text.replace(text.find(from), from.size(), to)); }, words);
  };
  check("sep_conv_3x3", "mbconv", "no op 'mbconv'");
  check("', 0)", "', 2)", "from 0 to 1");
  check("', 0)", "', -1)", "from 0 to 1");
  check("range(2, 6)", "range(2, 7)", "normal_concat");
  check("('sep_conv_3x3', 0), ", "", "two pairs");
  check("reduce=", "reduction=", "needs reduce=");
  check("4, 5])", "4, 5]", "not closed");
  check("Genotype(", "A = " + kDarts + "\nB = Genotype(", "several genotypes");
  check_refused([] { parse_genotype(""); }, "no Genotype");
}

TEST_CASE("each block may have its own width, and a composition keeps its name") {
  for (const char* name : {"12@4-10-4", "5-7-33@0-1-0"}) CHECK(Composition::parse(name).to_string() == name);
  CHECK(Composition::parse("8-16-32@1-1-1").to_string() == "8@1-1-1");
  CHECK(
      eval(find_in_zoo("cells:amoebanet:5-7-9@1-0-1")->build(1, 9, 11, 3)({constant({1, 1, 9, 11}, Floats(99, 1))})[0])
          .size() == 3);
}

TEST_CASE("the auxiliary head has the published size, and drop path spares the identities") {
  const Model model{
      "", find_in_zoo("snas:12@1-0-1")->build(3, 32, 32, 10), {{32, 32}}, {{"class", std::vector<std::string>(10)}}};
  Random random(0, "aids");
  const Tensor images = constant({2, 3, 32, 32}, random.uniforms(Index{2} * 3 * 32 * 32, -1, 1));
  const AidedNetwork aided(model, images, {.drop_path = true, .auxiliary = true});
  const Index own = summarise(model.network.outputs).total.params;
  CHECK(summarise({aided.outputs[0], aided.auxiliary.at(0)}).total.params == own + 427'274);
  // Of its eight edges, a normal cell has four identities and a reduction cell two.
  const auto is_edge_scale = [](const Tensor& t) { return t.node().name == "edge scale"; };
  CHECK(std::ranges::count_if(ancestors(aided.outputs), is_edge_scale) == 2 * 4 + 2 * 6);

  Plan plan = compile(open_cpu(), aided.outputs);
  const auto output_at = [&](float chance) {
    aided.drop_paths(plan, chance, 0);
    plan.run();
    return plan.get(aided.outputs[0]);
  };
  const Floats plain = eval(model.network({images})[0]);
  CHECK(error_of(output_at(0), plain) < 1e-5);
  CHECK(error_of(output_at(0.5F), plain) > 1e-3);
}

}  // namespace
}  // namespace shohin::test
