"""Terraform's blocks, from the tree of the `python-hcl2` parser. Expressions stay trees until they are needed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import LarkError, Token, Tree

Expression = Tree[Token]


@dataclass(eq=False)
class Block:
    kind: str = ""
    labels: tuple[str, ...] = ()
    attributes: dict[str, Expression] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)

    def inner(self, kind: str) -> Iterator["Block"]:
        return (block for block in self.blocks if block.kind == kind)


def parse(text: str) -> Block | None:
    """A file's body, or None if it is not HCL."""
    # Loading the grammar takes a while, and most repositories have no Terraform.
    import hcl2

    try:
        return _filled(Block(), parts(hcl2.parses_to_tree(text))[0])
    except (LarkError, RecursionError):
        return None


def parts(tree: Expression) -> list[Expression]:
    """The subtrees, without punctuation and comments."""
    return [child for child in tree.children if isinstance(child, Tree) and child.data != "new_line_or_comment"]


def spelled(tree: Expression) -> str:
    return "".join(tree.scan_values(lambda token: isinstance(token, Token)))


def _filled(block: Block, body: Expression) -> Block:
    for item in parts(body):
        name, *labels, content = parts(item)
        if item.data == "attribute":
            block.attributes[spelled(name)] = content
        else:
            block.blocks.append(
                _filled(Block(spelled(name), tuple(spelled(each).strip('"') for each in labels)), content)
            )
    return block
