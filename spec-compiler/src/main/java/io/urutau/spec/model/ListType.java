package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A list, of which a single value may be written without brackets. Items with a problem are left
 * out, so that the others can still be checked.
 */
public record ListType<T>(ValueType<T> item) implements ValueType<List<T>> {
  @Override
  public String description() {
    return "a list, each item after a \"- \"";
  }

  @Override
  public ObjectNode schema() {
    ObjectNode list = Schemas.type("array").set("items", item.schema());
    return item instanceof Shape ? list : Schemas.anyOf(list, item.schema());
  }

  @Override
  public Optional<List<T>> read(Node node, Place place) {
    if (node instanceof Node.Scalar scalar && !(item instanceof Shape)) {
      return scalar.text().replaceAll("\\([^()]*\\)", "").contains(",")
          ? place.refuse("write several values as a list: [a, b]")
          : item.read(node, place).map(List::of);
    }
    if (!(node instanceof Node.Sequence sequence)) {
      return place.mismatch(this, node);
    }
    List<T> values = new ArrayList<>();
    for (int index = 0; index < sequence.items().size(); index++) {
      Node next = sequence.items().get(index);
      Place at = place.item(index, next.line());
      item.read(at.expand(next), at).ifPresent(values::add);
    }
    return values.isEmpty() && !sequence.items().isEmpty() ? Optional.empty() : Optional.of(values);
  }
}
