#include "lib/objects/datatype.hpp"

#include <algorithm>
#include <utility>

#include "lib/objects/error.hpp"

namespace verbatim::objects {
namespace {

/// Fields that hold no data do not make a struct mixed.
const Datatype* common_element(const Datatype& type) {
  const std::vector<Ref<Datatype>>& ingredients = type.recipe.types;
  if (ingredients.size() == 1) return ingredients[0]->element;
  const Datatype* common = nullptr;
  for (std::size_t i = 0; i < ingredients.size(); ++i) {
    if (ingredients[i]->size == 0 || type.tree->parts().count(i) == 0) continue;
    if (!ingredients[i]->element || (common && common != ingredients[i]->element)) return nullptr;
    common = ingredients[i]->element;
  }
  return common;
}

}  // namespace

void Recipe::add(Datatype& type) { types.emplace_back(type); }

Datatype::Datatype(datatype::TypePtr description, Recipe made_by)
    : Object(kind),
      size(description->size()),
      true_lb(description->true_lower_bound()),
      true_extent(description->true_extent()),
      extent(description->extent()),
      tree(std::move(description)),
      recipe(std::move(made_by)) {
  // The tree has a limit of its own, but a duplicate lengthens the chain of recipes and not the tree.
  for (const Ref<Datatype>& ingredient : recipe.types) depth = std::max(depth, ingredient->depth + 1);
  if (depth > datatype::max_nesting) fail(MPI_ERR_TYPE, "types nest more than ", datatype::max_nesting, " deep");
  element = common_element(*this);
}

Datatype::~Datatype() {
  while (!recipe.types.empty()) {
    const Ref<Datatype> last = std::move(recipe.types.back());
    recipe.types.pop_back();
    if (last->is_shared()) continue;
    // Its ingredients are taken over, so that its own destructor goes no deeper.
    for (const Ref<Datatype>& ingredient : std::exchange(last->recipe.types, {})) recipe.types.push_back(ingredient);
  }
}

void Datatype::commit(std::shared_ptr<const datatype::Layout> known) {
  if (is_committed) return;
  layout = known ? std::move(known) : datatype::Layout::commit(*tree);
  is_one_block = layout->is_one_block();
  is_dense = layout->is_contiguous();
  is_committed = true;
}

}  // namespace verbatim::objects
