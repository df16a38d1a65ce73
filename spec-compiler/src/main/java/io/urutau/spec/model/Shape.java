package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A mapping with fixed keys. They are read in their order, and any other key is a problem. */
public record Shape(List<Key<?>> keys) implements ValueType<Section> {
  public static Shape of(Key<?>... keys) {
    return new Shape(List.of(keys));
  }

  @Override
  public String description() {
    return "a mapping with keys such as \"" + keys.get(0).name() + ": ...\"";
  }

  @Override
  public ObjectNode schema() {
    ObjectNode schema = Schemas.type("object").put("additionalProperties", false);
    ObjectNode properties = schema.putObject("properties");
    for (Key<?> key : keys) {
      if (!(key.type() instanceof Unsupported)) {
        properties.set(key.name(), key.schema());
      }
      if (key.isRequired() && key.variable() == null && key.condition() == null) {
        schema.withArrayProperty("required").add(key.name());
      }
    }
    return schema;
  }

  @Override
  public Optional<Section> read(Node node, Place place) {
    if (!(node instanceof Node.Mapping mapping)) {
      return place.mismatch(this, node);
    }
    if (place.reading().hasGivenUp()) {
      return Optional.empty();
    }
    place.refuseRepeats(mapping);
    List<String> names = keys.stream().map(Key::name).toList();
    for (Node.Entry entry : mapping.entries().values()) {
      if (!names.contains(entry.key())) {
        refuseUnknown(entry, names, place);
      }
    }
    Section section = new Section(place, mapping);
    keys.forEach(key -> section.read(key));
    return Optional.of(section);
  }

  /** What stands for this mapping where it is left out, so that its keys get their defaults. */
  static Node omitted(int line) {
    return new Node.Mapping(line, Map.of(), List.of());
  }

  private static void refuseUnknown(Node.Entry entry, List<String> names, Place place) {
    String key = entry.key();
    Place line = place.onLine(entry.line());
    if (key.contains("\u00A0")) {
      line.refuse("a key holds a no-break space; use spaces");
      return;
    }
    if (!Words.isPlain(key)) {
      line.refuse("unknown key; write \"key: value\", and quote a value that holds punctuation");
      return;
    }
    String nearest = Words.nearest(key, names);
    String advice = "unknown key; the nearest known key is \"" + nearest + "\"";
    Optional<String> elsewhere = place.reading().root().find(key, "");
    if (key.startsWith(nearest + ".")) {
      advice += ", with the rest indented below it";
    } else if (!Words.areClose(key, nearest)) {
      if (elsewhere.isPresent()) {
        advice += ", or check the indentation if you mean " + elsewhere.get();
      } else if (entry.value() instanceof Node.Empty) {
        // Not named: in {...}, it is what follows a comma in an unquoted secret.
        line.refuse("unknown key without a value; quote a value that holds a comma");
        return;
      }
    }
    place.entry(entry).refuse(advice);
  }

  private Optional<String> find(String name, String prefix) {
    if (keys.stream().anyMatch(key -> key.name().equals(name))) {
      return Optional.of(prefix + name);
    }
    for (Key<?> key : keys) {
      Optional<String> path = Optional.empty();
      if (key.type() instanceof Shape shape) {
        path = shape.find(name, prefix + key.name() + ".");
      } else if (key.type() instanceof ListType<?> list && list.item() instanceof Shape shape) {
        path = shape.find(name, prefix + key.name() + "[].");
      }
      if (path.isPresent()) {
        return path;
      }
    }
    return Optional.empty();
  }
}
