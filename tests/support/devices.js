/** A device that takes the nodes of these operators, or that pass this test, and runs its parts on Tenrec. */
export function tenrecDevice(name, takes, options) {
  const device = {
    name,
    parts: [],
    disposed: 0,
    supports: Array.isArray(takes) ? (node) => takes.includes(node.op) : takes,
    async compile(part) {
      device.parts.push(part);
      const model = await part.compile(options);
      return {
        run: (feeds) => model.runSync(feeds),
        dispose() {
          device.disposed++;
          model.dispose();
        },
      };
    },
  };
  return device;
}

export const opsOf = ({ nodes }) => nodes.map(({ op }) => op);
export const namesOf = (parts) => parts.map(({ name }) => name);
