package io.urutau.spec.model;

import io.urutau.spec.yaml.Node;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The typed values of one mapping of the spec, each of them valid by itself. */
public final class Section {
  private final Place place;
  private final Node.Mapping mapping;
  private final Map<String, Object> values = new HashMap<>();
  private final Map<String, Place> given = new HashMap<>();

  Section(Place place, Node.Mapping mapping) {
    this.place = place;
    this.mapping = mapping;
  }

  /** The key's value or default; nothing if it has neither, or a problem that is reported. */
  @SuppressWarnings("unchecked") // Only read() stores values, each made by its key's type.
  public <T> Optional<T> value(Key<T> key) {
    return Optional.ofNullable((T) values.get(key.name()));
  }

  /** Whether the user gave the key a value, be it a bad one. */
  public boolean has(Key<?> key) {
    return given.containsKey(key.name());
  }

  /** Whether the file has the key, be it without a value. */
  public boolean names(Key<?> key) {
    return mapping.entries().containsKey(key.name());
  }

  /** Whether the key has a value in the file itself, and not from its variable. */
  public boolean isWritten(Key<?> key) {
    return has(key) && !at(key).isVariable();
  }

  /** Reports the key if it is given, as one that would change nothing {@code when} so. */
  public void refuseIdle(Key<?> key, String when) {
    if (has(key)) {
      at(key).refuse("has no effect " + when + "; remove it");
    }
  }

  /** Where a problem with the key is reported, whether or not it is given. */
  public Place at(Key<?> key) {
    Node.Entry entry = mapping.entries().get(key.name());
    return given.getOrDefault(
        key.name(), entry == null ? place.child(key.name()) : place.entry(entry));
  }

  /** Where a problem with one entry of a {@link MapType} is reported. */
  public Place at(Key<?> key, String entryName) {
    return Optional.ofNullable(mapping.entries().get(key.name()))
        .map(
            entry ->
                entry.value() instanceof Node.Mapping map ? map.entries().get(entryName) : null)
        .map(at(key)::entry)
        .orElse(at(key));
  }

  public String path() {
    return place.path();
  }

  void read(Key<?> key) {
    Node.Entry entry = mapping.entries().get(key.name());
    Place at = entry == null ? place.child(key.name()) : place.entry(entry);
    Node node = entry == null ? new Node.Empty(at.line()) : at.expand(entry.value());
    boolean empty = entry == null || key.type().isBlank(node);
    Key.Condition condition = key.condition();
    if (condition != null && place.reading().rulesOut(condition)) {
      if (!empty) {
        at.refuse("has no effect unless " + place.reading().describe(condition) + "; remove it");
      }
    } else if (!empty || (entry != null && key.type() instanceof Unsupported)) {
      given.put(key.name(), at);
      store(key, node, at);
    } else {
      fill(key, at);
    }
  }

  private void fill(Key<?> key, Place at) {
    String variable = key.variable();
    // A variable that was filled from a file has that file's last line break.
    String text =
        variable == null
            ? ""
            : place.reading().variable(variable).orElse("").replaceFirst("\\r?\\n\\z", "");
    if (variable != null && (!text.isEmpty() || place.reading().isEarly())) {
      given.put(key.name(), at.from(variable));
      Node node = text.isEmpty() ? new Node.Later(at.line()) : new Node.Scalar(at.line(), text);
      store(key, node, at.from(variable));
    } else if (key.defaultValue() != null) {
      store(key, new Node.Scalar(at.line(), key.defaultValue()), at);
    } else if (key.isRequired()) {
      requireAt(key, at);
    } else if (key.type() instanceof Shape shape
        && shape.keys().stream().noneMatch(Key::isRequired)) {
      store(key, Shape.omitted(at.line()), at);
    }
  }

  private void requireAt(Key<?> key, Place at) {
    Key.Condition condition = key.condition();
    if (condition == null) {
      String variable = key.variable() == null ? "" : ", here or in " + key.variable();
      at.refuse("required: " + key.description() + variable);
    } else if (place.reading().selected(condition.selector()).isPresent()) {
      at.refuse("required when " + place.reading().describe(condition));
    }
  }

  private void store(Key<?> key, Node node, Place at) {
    Optional<?> value = key.type().read(node, at);
    value.ifPresent(read -> values.put(key.name(), read));
    place.reading().remember(key, at.path(), value);
  }
}
