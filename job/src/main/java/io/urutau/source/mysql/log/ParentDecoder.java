package io.urutau.source.mysql.log;

import io.urutau.row.Row;
import io.urutau.source.mysql.table.ColumnDefinition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Decodes the columns that a foreign key references from its parent's row images. They have the
 * types of the child's columns, so the parent need not be mirrored.
 *
 * @param fields where a decoded row has each of the foreign key's columns
 */
record ParentDecoder(RowDecoder decoder, TableMap map, List<Integer> fields) {
  /** Empty if the parent's columns are of other types after all. */
  static Optional<ParentDecoder> of(ChildKeys.Link link, TableMap map, CharacterSets charsets) {
    List<Integer> positions = link.key().parentColumns();
    ColumnDefinition skipped = link.columns().get(0).with(ColumnDefinition.Use.NONE);
    List<ColumnDefinition> columns = new ArrayList<>(Collections.nCopies(map.columns(), skipped));
    for (int part = 0; part < positions.size(); part++) {
      ColumnDefinition column = link.columns().get(part);
      if (!map.canBeReferenced(positions.get(part), column.type())) {
        return Optional.empty();
      }
      columns.set(positions.get(part), column);
    }
    RowDecoder decoder =
        new RowDecoder(
            columns,
            List.of(),
            charsets,
            column -> {
              throw new IllegalArgumentException("no column with labels is compared");
            });
    List<Integer> inOrder = positions.stream().sorted().toList();
    return Optional.of(
        new ParentDecoder(decoder, map, positions.stream().map(inOrder::indexOf).toList()));
  }

  Row decode(Bytes images) {
    return decoder.decode(images, map);
  }
}
