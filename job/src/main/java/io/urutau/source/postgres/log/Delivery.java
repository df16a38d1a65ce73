package io.urutau.source.postgres.log;

import io.urutau.event.UrutauException;
import io.urutau.plan.Filter;
import io.urutau.source.ChangeListener;
import io.urutau.source.postgres.catalog.Definition;
import io.urutau.source.postgres.catalog.Field;
import io.urutau.source.postgres.catalog.LiveTable;
import io.urutau.source.postgres.catalog.Obstacle;
import io.urutau.source.postgres.session.PostgresCodes;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Gives the changes of one table in order, for as long as its columns stay the same. Most go at
 * once. One that needs the server, for a generated column, the filter or an untouched large value,
 * starts a queue, which is dealt with as one batch.
 */
final class Delivery {
  private static final int MOST_QUEUED = 1000;
  private static final int MOST_QUEUED_BYTES = 1 << 20;

  private final Reading reading;
  private final Definition definition;
  private final int[] layout;
  private final int[] key;
  private final TargetRows target;
  private final Outlet outlet;
  private final Formulas formulas;
  private final @Nullable RowFilter filter;
  private final boolean asksServer;
  private final boolean needsOldFormulas;
  private final List<Change> queue = new ArrayList<>();
  private Tuple spareOld;
  private Tuple spareNew;
  private long queuedBytes;

  /** The layout has, for each logged column, the index of its field. */
  Delivery(
      Reading reading,
      int index,
      Definition definition,
      int[] layout,
      @Nullable LiveTable live,
      TargetRows target) {
    this.reading = reading;
    this.definition = definition;
    this.layout = layout;
    this.target = target;
    key = definition.key().stream().mapToInt(definition::indexOf).toArray();
    outlet = new Outlet(index, definition);
    List<Field> keyFields = Arrays.stream(key).mapToObj(definition.fields()::get).toList();
    formulas =
        new Formulas(
            reading.lookout(),
            definition,
            reading.keysOnly() && key.length > 0 ? keyFields : definition.used(),
            layout,
            live);
    Filter wanted = definition.choice().filter();
    filter =
        wanted == null || reading.keysOnly()
            ? null
            : new RowFilter(reading.lookout(), definition, wanted, live);
    asksServer = !formulas.isEmpty() || (filter != null && filter.asksServer());
    needsOldFormulas =
        key.length == 0 || keyFields.stream().anyMatch(field -> field.formula() != 0);
    spareOld = new Tuple(definition.fields().size());
    spareNew = new Tuple(definition.fields().size());
  }

  /** Reads a change from after its table's oid. It is valid until the next, unless it is queued. */
  Change read(byte operation, ByteBuffer message, Commit commit) {
    boolean hasOld = !message.hasRemaining() || message.get(message.position()) != 'N';
    if (operation == 'D' && !hasOld) {
      throw Tuple.malformed();
    }
    Tuple before = hasOld ? spareOld.read(message, layout, null) : null;
    Tuple after = operation == 'D' ? null : spareNew.read(message, layout, before);
    if (message.limit() >= MOST_QUEUED_BYTES) {
      // They point into the message, which an idle table would otherwise hold on to.
      spareOld = new Tuple(definition.fields().size());
      spareNew = new Tuple(definition.fields().size());
    }
    return new Change(operation, before, after, commit);
  }

  void accept(Change change, int bytes, ChangeListener listener) {
    if (queue.isEmpty() && !asksServer && !needsLookUp(change, false)) {
      if (filter == null && target.isWholeAt(change.commit().position())) {
        target.needKeys(false);
      }
      give(change, listener);
      return;
    }
    queue.add(change);
    spareOld = new Tuple(definition.fields().size());
    spareNew = new Tuple(definition.fields().size());
    queuedBytes += bytes;
    if (queue.size() >= MOST_QUEUED || queuedBytes >= MOST_QUEUED_BYTES) {
      flush(listener);
    }
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  void skipThrough(long position) {
    queue.removeIf(change -> change.commit().position() < position);
  }

  /** If a lock keeps a row from being read, this throws, and the rest stays queued. */
  void flush(ChangeListener listener) {
    if (queue.isEmpty()) {
      return;
    }
    List<Change> batch = List.copyOf(queue);
    consultServer(batch);
    List<Integer> lookUps = new ArrayList<>();
    for (int i = 0; i < batch.size(); i++) {
      Change change = batch.get(i);
      boolean lookUp = needsLookUp(change, !lookUps.isEmpty());
      if (lookUp) {
        lookUps.add(i);
        target.needKeys(true);
      }
      track(change, lookUp || isRejected(change));
    }
    Batch giver = new Batch(batch, lookUps, listener);
    try {
      giver.giveAll();
      queuedBytes = 0;
    } catch (UrutauException e) {
      // The keys were noted for the whole batch.
      target.forgetAll();
      throw e;
    } finally {
      queue.subList(0, giver.next).clear();
      reading.replay(null);
    }
  }

  private void consultServer(List<Change> batch) {
    List<Tuple> rows = new ArrayList<>();
    for (Change change : batch) {
      if (change.after() != null) {
        rows.add(change.after());
      }
      if (change.before() != null && needsOldFormulas) {
        rows.add(change.before());
      }
    }
    formulas.fill(rows);
    if (filter != null) {
      filter.prepare(rows);
    }
  }

  /** Whether the change lacks something that the target cannot be trusted to have. */
  private boolean needsLookUp(Change change, boolean afterAnother) {
    Tuple after = change.after();
    if (after == null || key.length == 0 || reading.keysOnly()) {
      return false;
    }
    if (filter != null && !filter.canJudge(after)) {
      return true;
    }
    if (!outlet.lacksValues(after) || isRejected(change)) {
      return false;
    }
    if (movesKey(change) || outlet.lacksNewValues(after)) {
      return true;
    }
    boolean whole = filter == null && !afterAnother && target.isWholeAt(change.commit().position());
    return !whole && !target.has(keyOf(after));
  }

  /**
   * Whether the filter is known to fail the row that the change leaves or, if appended, records.
   */
  private boolean isRejected(Change change) {
    Tuple row = change.after() == null && key.length == 0 ? change.before() : change.after();
    if (filter == null || row == null) {
      return false;
    }
    if (key.length == 0 && !filter.canJudge(row)) {
      throw new Obstacle("the log lacks a large value that its filter needs");
    }
    return filter.canJudge(row) && !filter.passes(row);
  }

  private void give(Change change, ChangeListener listener) {
    Tuple before = change.before();
    Tuple after = change.after();
    boolean rejected = isRejected(change);
    track(change, rejected);
    if (rejected) {
      if (key.length > 0 && change.operation() == 'U') {
        outlet.delete(Objects.requireNonNull(before == null ? after : before), listener);
      }
    } else if (after == null) {
      outlet.delete(Objects.requireNonNull(before), listener);
    } else if (change.operation() == 'I') {
      outlet.insert(after, listener);
    } else {
      outlet.update(before, after, listener);
    }
  }

  /** Notes which keys the target has after a change. Decoding may spoil them, so this is first. */
  private void track(Change change, boolean withoutNewRow) {
    forgetWhatGoes(change, withoutNewRow);
    if (target.needsKeys() && change.after() != null && !withoutNewRow) {
      target.remember(keyOf(change.after()));
    }
  }

  private void forgetWhatGoes(Change change, boolean newRowToo) {
    if (target.remembersAny()) {
      if (change.before() != null && (change.after() == null || movesKey(change))) {
        target.forget(keyOf(change.before()));
      }
      if (change.after() != null && newRowToo) {
        target.forget(keyOf(change.after()));
      }
    }
  }

  private boolean movesKey(Change change) {
    return change.before() != null
        && change.after() != null
        && !keyOf(change.before()).equals(keyOf(change.after()));
  }

  private List<String> keyOf(Tuple row) {
    return Arrays.stream(key)
        .mapToObj(field -> Objects.requireNonNullElse(row.text(field), ""))
        .toList();
  }

  /** Gives a batch while the rows that were looked up for it stream in. */
  private final class Batch implements PresentRows.Receiver {
    private final List<Change> changes;
    private final List<Integer> lookUps;
    private final Set<Integer> transactions;
    private final ChangeListener listener;
    private int next;
    private int nextLookUp;
    private boolean ahead;

    Batch(List<Change> changes, List<Integer> lookUps, ChangeListener listener) {
      this.changes = changes;
      this.lookUps = lookUps;
      this.listener = listener;
      transactions =
          changes.stream().map(change -> change.commit().id()).collect(Collectors.toSet());
    }

    void giveAll() {
      if (!lookUps.isEmpty()) {
        reading.lookout().awaitVisible(transactions);
        List<Tuple> keys =
            lookUps.stream().map(at -> Objects.requireNonNull(changes.get(at).after())).toList();
        try {
          new PresentRows(reading.lookout(), definition).read(keys, this);
        } catch (UrutauException e) {
          if (e.is(PostgresCodes.LOCKED)) {
            holdIfAhead();
          }
          throw e;
        }
      }
      giveBefore(changes.size());
      holdIfAhead();
    }

    private void holdIfAhead() {
      if (ahead) {
        target.readAhead(reading.lookout().session().mark().offset());
      }
    }

    @Override
    public void found(int asked, Tuple row, int writer) {
      giveBefore(lookUps.get(asked));
      Change change = changes.get(next++);
      nextLookUp++;
      // A row that one of these transactions wrote is no newer than the log.
      ahead |= !transactions.contains(writer);
      reading.replay(change.commit());
      forgetWhatGoes(change, false);
      // An equal key may be spelt otherwise by now. The log will say so, by the old spelling.
      Tuple logged = Objects.requireNonNull(change.after());
      List<String> loggedKey = keyOf(logged);
      for (int part = 0; part < key.length; part++) {
        row.set(key[part], loggedKey.get(part).getBytes(StandardCharsets.UTF_8));
      }
      target.remember(loggedKey);
      outlet.update(change.before(), row, listener);
    }

    /** A look-up on the way found no row, so that one has gone or left the filter since. */
    private void giveBefore(int end) {
      while (next < end) {
        Change change = changes.get(next);
        reading.replay(change.commit());
        if (nextLookUp < lookUps.size() && lookUps.get(nextLookUp) == next) {
          nextLookUp++;
          ahead = true;
          forgetWhatGoes(change, true);
          if (movesKey(change)) {
            outlet.delete(Objects.requireNonNull(change.before()), listener);
          }
          outlet.delete(Objects.requireNonNull(change.after()), listener);
        } else {
          give(change, listener);
        }
        next++;
      }
    }
  }
}
