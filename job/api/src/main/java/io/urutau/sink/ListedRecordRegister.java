package io.urutau.sink;

import io.urutau.error.UrutauException;
import io.urutau.sink.PipelineRecordCodec.TableList;
import io.urutau.state.PipelineRecord;
import io.urutau.storage.StateJson;
import java.util.Optional;
import java.util.function.Function;

/**
 * The register of a pipeline record whose {@link TableList} is kept in one of two further
 * registers, a and b. A list's name is its register's and its sequence number, as in {@code a/17}.
 *
 * <p>A new list goes to the register that the record does not use, and only over an older list. So
 * a writer that comes late, or loses a race for the record, never replaces a list that is in use.
 */
final class ListedRecordRegister implements StateRegister {
  private final StateRegister record;
  private final Function<String, StateRegister> lists;
  private final PipelineRecordCodec codec;

  ListedRecordRegister(StateRegister record, Function<String, StateRegister> lists) {
    this.record = record;
    this.lists = lists;
    codec = new PipelineRecordCodec(record.location());
  }

  /** Returns the whole record, or a later one if the text's list has been replaced meanwhile. */
  Optional<PipelineRecord> parse(String text) {
    try {
      return Optional.of(codec.parse(text, this::readList));
    } catch (UrutauException e) {
      if (!e.is(StateJson.UNREADABLE)) {
        throw e;
      }
      return parse(read().text().filter(later -> !later.equals(text)).orElseThrow(() -> e));
    }
  }

  @Override
  public VersionedText read() {
    return record.read();
  }

  @Override
  public boolean replace(VersionedText found, String next) {
    String free =
        found.text().flatMap(codec::listName).filter(name -> name.startsWith("a")).isPresent()
            ? "b"
            : "a";
    PipelineRecord whole = StateJson.read(next, PipelineRecord.class, location());
    return record.replace(
        found, codec.write(found.text(), whole, this::readList, list -> writeList(free, list)));
  }

  @Override
  public String location() {
    return record.location();
  }

  private Optional<TableList> readList(String name) {
    String register = name.startsWith("a") ? "a" : "b";
    return listIn(lists.apply(register).read()).filter(list -> name.equals(nameOf(register, list)));
  }

  private Optional<String> writeList(String register, TableList list) {
    StateRegister free = lists.apply(register);
    VersionedText found = free.read();
    boolean holdsOlder = listIn(found).map(old -> old.sequence() < list.sequence()).orElse(true);
    return holdsOlder && free.replace(found, StateJson.write(list))
        ? Optional.of(nameOf(register, list))
        : Optional.empty();
  }

  private Optional<TableList> listIn(VersionedText stored) {
    return stored.text().map(json -> StateJson.read(json, TableList.class, location()));
  }

  private static String nameOf(String register, TableList list) {
    return register + "/" + list.sequence();
  }
}
