# A sandbox cluster with four workers, of which reported-kataconfig.yaml selects
# two. The SR-IOV machines are not selected and must never get the kata-oc role.
rebootTime: 2s
nodes:
- {name: master, count: 3, roles: [master, control-plane]}
- {name: worker, count: 2, roles: [worker]}
- {name: metal-024.lab.example.com, roles: [worker, sriov]}
- {name: metal-027.lab.example.com, roles: [worker, sriov]}
